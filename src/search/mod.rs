//! Full-text search.

use std::path::PathBuf;

use crate::problem::Result;

pub struct Search(PathBuf);

impl Search {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn purge(&self) -> Result<()> {
        Ok(if self.0.exists() {
            std::fs::remove_dir_all(&self.0)?
        })
    }

    pub fn close(&self) {}
}
