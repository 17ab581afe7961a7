//! Accepts connections, and closes those that sit idle or never finish a request, which axum would keep for ever.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep};

/// Leaves the store some of the usual 1,024 file descriptors. Further clients wait in the system's backlog.
const MAX_CONNECTIONS: usize = 800;

/// Longer than a request may take, and than proxies keep an idle connection.
pub(super) const IDLE_TIME: Duration = Duration::from_mins(2);

pub(super) struct Listener {
    socket: TcpListener,
    places: Arc<Semaphore>,
    idle_time: Duration,
}

impl Listener {
    pub fn new(socket: TcpListener, idle_time: Duration) -> Self {
        Self { socket, places: Arc::new(Semaphore::new(MAX_CONNECTIONS)), idle_time }
    }
}

impl axum::serve::Listener for Listener {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let place = self.places.clone().acquire_owned().await.ok();
        let (stream, peer) = axum::serve::Listener::accept(&mut self.socket).await;
        let _ = stream.set_nodelay(true);
        let (idle_time, deadline) = (self.idle_time, Box::pin(tokio::time::sleep(self.idle_time)));
        (Connection { stream, idle_time, deadline, awaits_request: true, _place: place }, peer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

/// Its deadline moves when a request begins and when a response is written, so a trickle does not keep it open.
pub(super) struct Connection {
    stream: TcpStream,
    idle_time: Duration,
    deadline: Pin<Box<Sleep>>,
    awaits_request: bool,
    _place: Option<OwnedSemaphorePermit>,
}

impl Connection {
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.stream.local_addr()
    }

    fn extend(&mut self, awaits_request: bool) {
        self.awaits_request = awaits_request;
        self.deadline.as_mut().reset(Instant::now() + self.idle_time);
    }

    fn wait<T>(&mut self, context: &mut Context<'_>) -> Poll<io::Result<T>> {
        ready!(self.deadline.as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(context, into);
        if read.is_pending() {
            return self.wait(context);
        }
        if self.awaits_request {
            self.extend(false);
        }
        read
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        if written.is_pending() {
            return self.wait(context);
        }
        self.extend(true);
        written
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_connection_that_never_finishes_its_request_is_closed() {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(socket.local_addr().unwrap()).await.unwrap();
        tokio::spawn(axum::serve(Listener::new(socket, Duration::from_millis(50)), axum::Router::new()).into_future());
        client.write_all(b"GET / HTTP/1.1\r\nHo").await.unwrap();
        let closed = tokio::time::timeout(Duration::from_mins(1), client.read_to_end(&mut Vec::new())).await;
        assert!(closed.is_ok());
    }
}
