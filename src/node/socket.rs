//! The socket on which a holder serves the other processes.
//!
//! A connection carries one request, and its client sends nothing until the holder has greeted it. A holder answers
//! every connection that it greets before it lets go. So a request that was not greeted was certainly not sent, and
//! can be taken to the next holder.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};

use axum::body::Body;
use axum::extract::Request;
use axum::http::Version;
use axum::http::header::{CONNECTION, EXPECT};
use axum::response::Response;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use super::{DataFolder, lost};
use crate::http::{self, Api};
use crate::problem::Result;

const NAME: &str = "socket";
const GREETING: u8 = 1;
/// The longest socket path that both Linux and macOS take.
const PATH_BYTES: usize = 103;

/// A greeted connection.
pub struct Connection(UnixStream);

/// The caller must have the lock, since this replaces whatever socket a dead holder left.
pub fn listen(folder: &DataFolder) -> io::Result<UnixListener> {
    remove(folder);
    let (path, _link) = short_path(&folder.run())?;
    UnixListener::bind(path)
}

pub fn remove(folder: &DataFolder) {
    // One that stays behind only refuses connections.
    let _ = fs::remove_file(folder.run().join(NAME));
}

pub async fn answer(mut stream: UnixStream, api: Api) {
    if stream.write_u8(GREETING).await.is_ok() {
        http::serve_once(stream, |request| api.answer(request)).await;
    }
}

impl Connection {
    /// Waits while the holder is still opening the store.
    pub async fn open(folder: &DataFolder) -> io::Result<Self> {
        let (path, link) = short_path(&folder.run())?;
        let mut stream = UnixStream::connect(path).await?;
        drop(link);
        stream.read_u8().await?;
        Ok(Self(stream))
    }

    pub async fn send(self, mut request: Request) -> Result<Response> {
        // These describe the connection that a forwarded request came on.
        *request.version_mut() = Version::HTTP_11;
        request.headers_mut().remove(CONNECTION);
        request.headers_mut().remove(EXPECT);
        let (mut sender, connection) = http1::handshake(TokioIo::new(self.0)).await.map_err(lost)?;
        tokio::spawn(connection);
        let mut response = sender.send_request(request).await.map_err(lost)?;
        response.headers_mut().remove(CONNECTION);
        Ok(response.map(Body::new))
    }
}

/// The socket's path. One that is too long leads through a link, which lasts as long as the returned folder.
fn short_path(run: &Path) -> io::Result<(PathBuf, Option<TempDir>)> {
    let path = run.join(NAME);
    if path.as_os_str().len() <= PATH_BYTES {
        return Ok((path, None));
    }
    // `TMPDIR` may be just as long.
    let folder = tempfile::tempdir_in("/tmp")?;
    let link = folder.path().join("run");
    symlink(path::absolute(run)?, &link)?;
    Ok((link.join(NAME), Some(folder)))
}
