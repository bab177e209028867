//! How figures are written.

use std::time::Duration;

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n{}|\n{rows}", header.join(" | "), "|---".repeat(N))
}

pub fn count(value: usize) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

pub fn rate(per_second: f64) -> String {
    format!("{}/s", count(per_second.round() as usize))
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() * 1000.0 {
        ms @ ..10.0 => format!("{ms:.2} ms"),
        ms @ ..1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.2} s", ms / 1000.0),
    }
}

pub fn size(bytes: u64) -> String {
    format!("{} MB", count((bytes as f64 / 1e6).round() as usize))
}

pub fn verdict(met: bool) -> String {
    if met { "met" } else { "**missed**" }.to_owned()
}
