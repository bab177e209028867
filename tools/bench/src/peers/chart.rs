//! The ratios as an SVG bar chart.

use super::results::Ratio;

const WIDTH: f64 = 800.0;
const TOP: f64 = 56.0;
const ROW_HEIGHT: f64 = 28.0;
const BARS_LEFT: f64 = 350.0;
const BARS_WIDTH: f64 = 320.0;

// It paints its own background, since a page's theme need not be the one that the browser reports.
const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}.page{fill:#fff}.goal{fill:#1f2328}\
    .met{fill:#2f81f7}.missed{fill:#d9822b}\
    @media(prefers-color-scheme:dark){text,.goal{fill:#e6edf3}.page{fill:#0d1117}}";

pub fn svg(ratios: &[Ratio]) -> String {
    // Logarithmic, so that one very large ratio does not flatten the rest.
    let longest = ratios.iter().map(|ratio| ratio.times.max(ratio.target.times)).fold(1.0, f64::max);
    let length = |times: f64| BARS_WIDTH * times.ln_1p() / longest.ln_1p();
    let bar = |(index, ratio): (usize, &Ratio)| {
        let (work, peer, times) = (ratio.target.work.label(), ratio.target.peer.label(), ratio.times);
        let (class, note) = if ratio.met() { ("met", "") } else { ("missed", ", missed") };
        let (y, bar, goal) = (TOP + ROW_HEIGHT * index as f64, length(times), length(ratio.target.times));
        let end = bar.max(goal) + 8.0;
        format!(
            r#"<g transform="translate({BARS_LEFT} {y})">
<text x="-10" y="13" text-anchor="end">{work} vs {peer}</text>
<rect class="{class}" width="{bar:.1}" height="18"/><rect class="goal" x="{goal:.1}" y="-2" width="2" height="22"/>
<text x="{end:.1}" y="13">{times:.2}×{note}</text></g>
"#
        )
    };
    let bars: String = ratios.iter().enumerate().map(bar).collect();
    let height = TOP + ROW_HEIGHT * ratios.len() as f64 + 8.0;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">
<style>{STYLE}</style><rect class="page" width="{WIDTH}" height="{height}" rx="6"/>
<text x="16" y="30">Annal's rate as a multiple of each peer's, on a logarithmic scale. The tick marks the target.</text>
{bars}</svg>
"#
    )
}
