//! One command for each operation.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches};

use super::global::close;
use super::{Global, flags, follow, print};
use crate::Object;
use crate::node::{self, IfMissing, Tenure};
use crate::operations::Definition;
use crate::problem::Result;

const FOLLOW: &str = "follow";

pub fn command(operation: &Definition) -> clap::Command {
    let first_sentence = operation.summary.split(". ").next().unwrap_or_default().trim_end_matches('.');
    let command = clap::Command::new(operation.name).about(first_sentence).long_about(operation.summary);
    let follow = Arg::new(FOLLOW).long(FOLLOW).short('f').action(ArgAction::SetTrue);
    let follow = follow.conflicts_with_all(["until", "wait"]).help("Keep printing changes as they are made");
    command.args(flags::of(operation)).args((operation.name == "changes").then_some(follow))
}

pub async fn run(global: &Global, operation: &Definition, matches: &ArgMatches) -> Result<ExitCode> {
    let arguments = flags::arguments(operation, matches)?;
    match matches.try_get_one(FOLLOW) {
        Ok(Some(true)) => follow::run(global, arguments).await,
        _ => call(global, operation, arguments).await,
    }
}

pub async fn call(global: &Global, operation: &Definition, arguments: Object) -> Result<ExitCode> {
    let if_missing = if operation.writes { IfMissing::Create } else { IfMissing::Refuse };
    // Schedules must fire while a holder waits.
    let tenure = if arguments.contains_key("wait") { Tenure::Long } else { Tenure::Brief };
    let arguments = if global.json { arguments } else { node::styled(arguments, None) };
    let node = global.node(global.owner(), if_missing, tenure).await?;
    let reply = node.call(operation.name, &arguments).await;
    close(&node).await;
    print::text(&reply?).map(|()| ExitCode::SUCCESS)
}
