//! One HTTP connection, with a limit on each way in which its client can be slow.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures_util::FutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::sync::CancellationToken;

/// For a request's head to arrive, which also ends an idle connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// For a client to take any more of a reply.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const BUFFER_BYTES: usize = 128 << 10;
const LINGER: Duration = Duration::from_secs(10);
const LINGER_SILENCE: Duration = Duration::from_millis(250);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

pub trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<S: AsyncRead + AsyncWrite + Unpin> Stream for S {}

/// Waits out failures, such as having no file descriptor left.
pub async fn accept<T, F: Future<Output = io::Result<T>>>(next: impl Fn() -> F) -> T {
    loop {
        match next().await {
            Ok(accepted) => return accepted,
            Err(error) => tracing::warn!(%error, "a connection could not be accepted"),
        }
        sleep(ACCEPT_RETRY).await;
    }
}

/// Answers one request.
pub async fn serve_once<F: Future<Output = Response>>(stream: impl Stream, answer: impl Fn(Request) -> F) {
    serve(stream, false, &CancellationToken::new(), answer).await;
}

/// Answers requests until `stop`, and then the one that is under way.
pub async fn serve_until<F>(stream: impl Stream, stop: &CancellationToken, answer: impl Fn(Request) -> F)
where
    F: Future<Output = Response>,
{
    serve(stream, true, stop, answer).await;
}

async fn serve<F>(mut stream: impl Stream, keep_alive: bool, stop: &CancellationToken, answer: impl Fn(Request) -> F)
where
    F: Future<Output = Response>,
{
    let service = service_fn(|request: Request<Incoming>| answer(request.map(Body::new)).map(Ok::<_, Infallible>));
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(BUFFER_BYTES)
        .keep_alive(keep_alive);
    {
        let io = TokioIo::new(Impatient { stream: &mut stream, stalled: None });
        let mut connection = pin!(builder.serve_connection(io, service));
        // A connection fails only through its client, who needs no telling.
        if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
    let _ = timeout(LINGER, discard_input(stream)).await;
}

/// Closing on a client that is still sending would reset the connection, and it would never see its refusal.
async fn discard_input(mut stream: impl Stream) {
    let mut bin = vec![0; 16 << 10];
    while let Ok(Ok(1..)) = timeout(LINGER_SILENCE, stream.read(&mut bin)).await {}
}

/// A stream whose writes fail once they have been blocked for `STALL_TIMEOUT`.
struct Impatient<S> {
    stream: S,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl<S: Stream> AsyncRead for Impatient<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl<S: Stream> AsyncWrite for Impatient<S> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let stalled = self.stalled.get_or_insert_with(|| Box::pin(sleep(STALL_TIMEOUT)));
        stalled.poll_unpin(cx).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
