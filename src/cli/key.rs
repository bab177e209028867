use std::process::ExitCode;

use itertools::Itertools;

use super::{Global, print};
use crate::admin::Command;
use crate::admin::keys::{Created, List, Summary};
use crate::names::Name;
use crate::node::IfMissing;
use crate::problem::Result;

/// Create, list and revoke the keys of agents
#[derive(clap::Args)]
pub struct Key {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a key, and print it once
    Create {
        /// The agent's name in the feed
        name: Name,
        /// What it may do
        #[arg(long, default_value = "editor", value_parser = ["editor"])]
        role: String,
        /// Let it change what visitors get
        #[arg(long)]
        may_publish: bool,
    },
    /// List the keys, without their secrets
    List,
    /// Stop a key from working, at once
    Revoke {
        /// The key's name
        name: Name,
    },
}

impl Key {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        match self.action {
            Action::Create { name, may_publish, .. } => {
                let reply = global.admin(IfMissing::Create, "", Command::KeyCreate { name, may_publish }).await?;
                // The key is alone on standard output, so that a script can take it.
                global.show(&reply, |Created { key, summary, rotated }| {
                    let heir =
                        if rotated { " It takes over the runs and saved cursors of the revoked one." } else { "" };
                    print::note(&format!(
                        "The key of {} ({}) is shown only now.{heir}",
                        summary.name,
                        rights(&summary)
                    ));
                    key
                })
            }
            Action::List => global.show(&global.admin(IfMissing::Refuse, "", Command::KeyList).await?, table),
            Action::Revoke { name } => {
                let reply = global.admin(IfMissing::Refuse, "", Command::KeyRevoke { name }).await?;
                global.show(&reply, |key: Summary| format!("The key of {} is revoked.", key.name))
            }
        }
    }
}

fn table(List { keys }: List) -> String {
    let Some(width) = keys.iter().map(|key| key.name.chars().count()).max() else {
        return "There are no keys. `annal key create NAME` makes one.".into();
    };
    let line = |key: &Summary| {
        let since = key.revoked.map_or(format!("created {}", key.created), |time| format!("revoked {time}"));
        format!("{:width$}  {since}  {}", key.name, rights(key))
    };
    keys.iter().map(line).join("\n")
}

fn rights(key: &Summary) -> &'static str {
    if key.may_publish { "editor, may publish" } else { "editor, drafts only" }
}
