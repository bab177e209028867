//! What a server takes from the machine, in bytes.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// One process's resident memory.
#[derive(Clone, Copy)]
pub struct Memory {
    /// Leaves out mapped files, which the kernel can drop at will.
    pub anonymous: u64,
    pub total: u64,
    pub peak_total: u64,
}

pub fn memory(pid: u32) -> Result<Memory> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let read = |name| field(&status, name).context("the server has exited");
    Ok(Memory { anonymous: read("RssAnon:")?, total: read("VmRSS:")?, peak_total: read("VmHWM:")? })
}

/// The resident memory of a process and its descendants. Pages that they share count once.
pub fn family_memory(pid: u32) -> u64 {
    // A process may exit while it is being counted; it then holds nothing.
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let process = Path::new("/proc").join(pid.to_string());
    let mut total = field(&read(&process.join("smaps_rollup")), "Pss:").unwrap_or(0);
    for thread in fs::read_dir(process.join("task")).into_iter().flatten().flatten() {
        let children = read(&thread.path().join("children"));
        total += children.split_whitespace().flat_map(str::parse).map(family_memory).sum::<u64>();
    }
    total
}

/// Allocated blocks, not lengths: database files are often sparse.
pub fn disk(folder: &Path) -> u64 {
    WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata()).map(|file| file.blocks() * 512).sum()
}

fn field(text: &str, name: &str) -> Option<u64> {
    let kibibytes: u64 =
        text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}
