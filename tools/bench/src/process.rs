//! Starts and stops the programs being measured.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::http::Endpoint;

/// Short, because start-up is one of the things timed.
const POLL: Duration = Duration::from_millis(5);
/// Long, because a start may rebuild ten million events' views.
const START_LIMIT: Duration = Duration::from_secs(3600);
const STOP_LIMIT: Duration = Duration::from_secs(60);

/// A running server, stopped when dropped.
pub struct Server(Child);

impl Server {
    /// Returns once `ready` says so. The server's output goes to a file in `folder`, shown if it fails to start.
    pub async fn start(command: &mut Command, folder: &Path, ready: impl AsyncFn() -> bool) -> Result<Self> {
        let log_path = folder.join("server.log");
        let log = File::create(&log_path)?;
        let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        let mut server = Self(child.with_context(|| format!("starting {}", command.get_program().display()))?);
        let start = Instant::now();
        while !ready().await {
            if server.0.try_wait()?.is_some() || start.elapsed() > START_LIMIT {
                bail!("{} did not start:\n{}", command.get_program().display(), fs::read_to_string(log_path)?);
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(server)
    }

    pub async fn start_http(command: &mut Command, folder: &Path, endpoint: &Endpoint, health: &str) -> Result<Self> {
        Self::start(command, folder, async || endpoint.once(&endpoint.get(health)).await.is_ok()).await
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// Signals the server, if it still runs, and waits for it to exit.
    pub fn stop(&mut self, signal: Signal) -> Result<()> {
        if self.0.try_wait()?.is_none() {
            kill_process(Pid::from_child(&self.0), signal)?;
        }
        let start = Instant::now();
        while self.0.try_wait()?.is_none() {
            ensure!(start.elapsed() < STOP_LIMIT, "the server did not stop within {STOP_LIMIT:?}");
            std::thread::sleep(POLL);
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Err(error) = self.stop(Signal::TERM).or_else(|_| self.stop(Signal::KILL)) {
            eprintln!("process {} may still be running: {error}", self.pid());
        }
    }
}

/// Runs a command that must succeed, and gives its stdout.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("running {}", command.get_program().display()))?;
    let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    Ok(stdout)
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}
