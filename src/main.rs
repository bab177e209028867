use std::process::ExitCode;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Libraries stay silent: some of them log whole requests, keys included.
    let only_ours = Targets::new().with_target("annal", Level::INFO);
    let to_stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(to_stderr.log_internal_errors(false)).with(only_ours).init();
    annal::cli::run()
}
