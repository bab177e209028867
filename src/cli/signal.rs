//! The requests to stop that a long-lived command obeys.

use tokio::signal::unix::{SignalKind, signal};

use crate::problem::Result;

/// Listens from now on, and resolves at SIGTERM or SIGINT. A second signal ends the process at once.
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (ask, asked) = tokio::sync::oneshot::channel();
    tokio::spawn(async move {
        let mut ask = Some(ask);
        loop {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            match ask.take() {
                Some(ask) => _ = ask.send(()),
                None => std::process::exit(1),
            }
        }
    });
    Ok(async { _ = asked.await })
}
