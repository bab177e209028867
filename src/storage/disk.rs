//! The seam between the store and the file system.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use redb::StorageBackend;
use redb::backends::FileBackend;

/// One folder of files. A rename or removal is durable once it returns.
pub trait Disk: Send + Sync {
    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn StorageBackend>>;
    fn list(&self) -> io::Result<Vec<String>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// A missing file counts as removed.
    fn remove(&self, name: &str) -> io::Result<()>;
    /// Makes every name in the folder durable.
    fn sync(&self) -> io::Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    /// Creates the file if need be.
    Write,
}

/// A real folder.
pub struct Folder(pub PathBuf);

impl Folder {
    /// Makes the folder if need be, for its owner alone.
    pub fn create(path: &Path) -> io::Result<Self> {
        if !path.is_dir() {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            Self(path.join("..")).sync()?;
        }
        Ok(Self(path.to_owned()))
    }
}

impl Disk for Folder {
    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn StorageBackend>> {
        let writes = mode == Mode::Write;
        let file = File::options().read(true).write(writes).create(writes).mode(0o600).open(self.0.join(name))?;
        Ok(Box::new(FileBackend::new(file)))
    }

    fn list(&self) -> io::Result<Vec<String>> {
        fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.0.join(from), self.0.join(to))?;
        self.sync()
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        match fs::remove_file(self.0.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| self.sync()),
        }
    }

    fn sync(&self) -> io::Result<()> {
        File::open(&self.0)?.sync_all()
    }
}
