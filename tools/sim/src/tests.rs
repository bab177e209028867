use std::ops::Range;

use crate::{Options, Tally, simulate};

fn run(seeds: Range<u64>, options: &Options) -> Tally {
    let mut tally = Tally::default();
    seeds.for_each(|seed| simulate(seed, options, &mut tally).unwrap());
    tally
}

#[test]
fn random_histories_agree_with_the_model() {
    let tally = run(0..3, &Options { faults: false, ..Options::default() });
    let codes = ["confirm-mismatch", "confirm-required", "expect-required", "forbidden", "idempotency-mismatch"];
    for code in codes.into_iter().chain(["invalid-value", "not-found", "occupied", "stale", "unknown-field"]) {
        assert!(tally.refusals.contains_key(code), "nothing was refused as {code}:\n{tally}");
    }
    let reached =
        [tally.repeats, tally.releases, tally.revisited_states, tally.rows, tally.checkpoints, tally.erasures];
    assert!(!reached.contains(&0), "{tally}");
}

#[test]
fn crashes_and_disk_faults_lose_nothing() {
    let tally = run(100..105, &Options::default());
    let reached = [tally.power_cuts, tally.kills, tally.interrupted_starts, tally.failed_commits];
    assert!(!reached.contains(&0), "{tally}");
}

#[test]
fn a_log_that_is_not_synced_is_caught() {
    let options = Options { ignore_log_syncs: true, ..Options::default() };
    for seed in 0..3 {
        let failure = format!("{:#}", simulate(seed, &options, &mut Tally::default()).unwrap_err());
        assert!(failure.contains(&format!("--seed {seed} ")), "{failure}");
        assert!(failure.contains("does not start") || failure.contains("acknowledged commit is lost"), "{failure}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let options = Options { steps: 80, ..Options::default() };
    assert_eq!(run(7..8, &options), run(7..8, &options));
    assert_ne!(run(7..8, &options).trace, run(8..9, &options).trace);
}
