use std::time::Instant;

use annal_sim::{Options, Tally, simulate};
use anyhow::Result;
use clap::Parser;

/// Runs Annal's store on a fake disk and clock, and checks it against a model. It stops at the first failure.
#[derive(Parser)]
struct Cli {
    /// The first seed. Each further store takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Simulate at least this many stores
    #[arg(long, default_value_t = 1)]
    stores: u64,
    /// Go on until there have been this many crashes
    #[arg(long, default_value_t = 0, conflicts_with = "faults")]
    crashes: usize,
    #[command(flatten)]
    options: Options,
}

fn main() -> Result<()> {
    let (cli, started, mut tally, mut stores) = (Cli::parse(), Instant::now(), Tally::default(), 0);
    while stores < cli.stores || tally.crashes() < cli.crashes {
        simulate(cli.seed.wrapping_add(stores), &cli.options, &mut tally)?;
        stores += 1;
        if stores % 100 == 0 {
            eprintln!("{stores} stores, {} crashes", tally.crashes());
        }
    }
    println!(
        "{stores} stores and {} crashes in {:.1?}, without a failure\n{tally}",
        tally.crashes(),
        started.elapsed()
    );
    Ok(())
}
