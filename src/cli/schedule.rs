use std::process::ExitCode;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Global;
use crate::node::IfMissing;
use crate::problem::Result;
use crate::{limits, to_json};

/// List what is due to be published or unpublished, soonest first
#[derive(clap::Args)]
pub struct Schedule {
    /// Only in this site
    #[arg(long)]
    site: Option<String>,
}

#[derive(Serialize)]
struct Find {
    site: Option<String>,
    status: &'static str,
    limit: usize,
    after: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Found<T> {
    items: Vec<T>,
    #[serde(skip_serializing)]
    next: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    address: String,
    schedule: Vec<Plan>,
}

#[derive(Deserialize)]
struct Plan {
    action: String,
    when: String,
    by: String,
}

impl Schedule {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let mut request = Find { site: self.site, status: "scheduled", limit: limits::FIND_ITEMS, after: None };
        let found = global.with_node(IfMissing::Refuse, async |node| {
            let mut all: Found<Box<RawValue>> = node.ask("find", &request).await?;
            while let Some(next) = all.next.take() {
                request.after = Some(next);
                let page: Found<_> = node.ask("find", &request).await?;
                all.items.extend(page.items);
                all.next = page.next;
            }
            Ok(all)
        });
        global.show(&to_json(&found.await?), describe)
    }
}

fn describe(found: Found<Item>) -> String {
    if found.items.is_empty() {
        return "Nothing is scheduled.".into();
    }
    let lines = found.items.iter().flat_map(|Item { address, schedule }| {
        schedule.iter().map(move |Plan { action, when, by }| format!("{when}  {action:9}  {address}  by {by}"))
    });
    // Times are in UTC and of one width, so they sort as text.
    lines.sorted().join("\n")
}
