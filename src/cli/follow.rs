//! `changes --follow`.

use std::process::ExitCode;
use std::time::Duration;

use super::global::close;
use super::print::{PLAIN, Painted};
use super::rows::{self, Page};
use super::{Global, signal};
use crate::Object;
use crate::node::{IfMissing, Node, Tenure};
use crate::problem::Result;

/// Shorter than the idle limits of common proxies.
const WAIT_SECONDS: u64 = 25;
const RETRY: Duration = Duration::from_millis(250);

pub async fn run(global: &Global, arguments: Object) -> Result<ExitCode> {
    let node = global.node(global.owner(), IfMissing::Refuse, Tenure::Long).await?;
    let following = async {
        tokio::select! {
            () = signal::stop_requested()? => Ok(()),
            ended = follow(&node, arguments, global.json) => ended,
        }
    };
    let outcome = following.await;
    close(&node).await;
    outcome.map(|()| ExitCode::SUCCESS)
}

/// Each call starts from the last one's cursor, so nothing is missed or repeated when the holder changes.
async fn follow(node: &Node, mut arguments: Object, as_json: bool) -> Result<()> {
    let mut page: Page = node.ask("changes", &arguments).await?;
    arguments.insert("wait".into(), WAIT_SECONDS.into());
    while print(&page, as_json)? {
        arguments.insert("since".into(), page.cursor.into());
        page = next(node, &arguments).await?;
    }
    Ok(())
}

async fn next(node: &Node, arguments: &Object) -> Result<Page> {
    let mut has_warned = false;
    loop {
        match node.ask("changes", arguments).await {
            Err(error) if error.status == 503 => {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!(%error, "waiting for the store");
                }
                tokio::time::sleep(RETRY).await;
            }
            answered => return answered,
        }
    }
}

fn print(page: &Page, as_json: bool) -> Result<bool> {
    let mut out = Painted::default();
    for row in &page.changes {
        match as_json {
            true => out.line(PLAIN, row.get()),
            false => rows::paint(&mut out, row)?,
        }
    }
    out.print()
}
