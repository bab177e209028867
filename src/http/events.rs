//! The change feed as server-sent events.
//!
//! A stream reads its next page from the log only when its client has taken the last, so a stalled one queues nothing.

use std::convert::Infallible;
use std::fmt::Write;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::{EVENT_STREAM, identity, reply};
use crate::feed::Page;
use crate::operations::{self, Call};
use crate::problem::Result;
use crate::store::stopping;
use crate::{Object, to_json};

/// Shorter than the idle limits of common proxies.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");
/// Tells nginx to pass each event on at once.
const BUFFERING: HeaderName = HeaderName::from_static("x-accel-buffering");

pub async fn stream(call: Call, mut arguments: Object, headers: &HeaderMap) -> Result<Response> {
    if let Some(cursor) = identity::header(headers, &LAST_EVENT_ID) {
        arguments.insert("since".into(), cursor.into());
    }
    let mut pages = operations::follow(call, arguments)?.boxed();
    let first = pages.next().await.ok_or_else(stopping)??;
    // An id with no data is no event, but a client that reconnects before the first change resumes from it.
    let opening = if first.changes.is_empty() { format!("id: {}\n\n", first.cursor) } else { events(&first) };

    let mut ticks = interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let rest = stream::unfold((pages, ticks), async |(mut pages, mut ticks)| {
        let text = tokio::select! {
            // A problem ends the stream. The client is told of it when it reconnects.
            page = pages.next() => events(&page?.ok()?),
            _ = ticks.tick() => ": keep-alive\n\n".to_owned(),
        };
        Some((text, (pages, ticks)))
    });
    let body = Body::from_stream(stream::iter([opening]).chain(rest).map(Ok::<_, Infallible>));
    let mut response = reply::of_type(EVENT_STREAM, body);
    reply::set(&mut response, BUFFERING, "no");
    Ok(response)
}

fn events(page: &Page) -> String {
    let mut text = String::new();
    for row in &page.changes {
        let _ = write!(text, "id: {}\ndata: {}\n\n", row.cursor, to_json(row));
    }
    text
}
