//! The streamable HTTP transport.

mod access;
mod admin;
pub mod autostart;
pub mod daemon;
pub mod token;

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use self::access::Access;
pub use self::admin::Admin;
use crate::protocol::Server;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8338";
const MAX_HEADER_BYTES: usize = 16 << 10;
const MAX_BODY_BYTES: usize = 4 << 20;
/// How long a new connection has to send its first headers.
const FIRST_HEADERS: Duration = Duration::from_secs(10);
const IDLE: Duration = Duration::from_mins(2);
/// How long an older client's session outlives its last request. Agents pause for hours.
const SESSION_LIFE: Duration = Duration::from_hours(24);

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

/// Why the HTTP server or its daemon cannot do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("cannot listen on {address}: {source}")]
    Listen { address: String, source: io::Error },
    #[error(
        "{0} is reachable from other machines, so it needs a token of your own: set SSH_MCP_HTTP_TOKEN"
    )]
    OpenWithoutToken(SocketAddr),
    #[error("cannot use {}: {source}", path.display())]
    File { path: std::path::PathBuf, source: io::Error },
    #[error("the daemon does not answer ({0}); end it with `handrail mcp kill`")]
    Unreachable(io::Error),
    #[error("a daemon already runs on {running}, not on {wanted}; stop it first")]
    OtherAddress { running: SocketAddr, wanted: SocketAddr },
    #[error("the daemon (process {0}) is still running")]
    StillRunning(u32),
}

/// Resolves `HOST:PORT`. As in Go, `:PORT` means every interface.
pub fn resolve(address: &str) -> Result<SocketAddr, HttpError> {
    let full =
        if address.starts_with(':') { format!("0.0.0.0{address}") } else { address.to_owned() };
    std::net::ToSocketAddrs::to_socket_addrs(&full)
        .and_then(|found| {
            found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| io::ErrorKind::NotFound.into())
        })
        .map_err(|source| HttpError::Listen { address: address.to_owned(), source })
}

/// A bound socket that does not serve yet.
pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

struct Routes {
    access: Access,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
    admin: Option<Admin>,
}

impl Listener {
    pub async fn bind(address: SocketAddr) -> Result<Self, HttpError> {
        let failed = |source| HttpError::Listen { address: address.to_string(), source };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket })
    }

    /// Serves `/mcp`, and the daemon's endpoints if there is an `admin`, until the future is dropped.
    pub async fn serve(self, server: Server, token: String, admin: Option<Admin>) -> Infallible {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_LIFE);
        // `Access` checks `Host` and `Origin`, for the daemon's endpoints too.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        let mcp =
            StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config);
        let routes = Arc::new(Routes { access: Access::new(token, self.address), mcp, admin });
        loop {
            match self.socket.accept().await {
                Ok((stream, peer)) => {
                    tokio::spawn(serve_connection(stream, peer.ip(), Arc::clone(&routes)));
                }
                // Out of descriptors, most likely. Some will be freed.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

async fn serve_connection(stream: TcpStream, peer: IpAddr, routes: Arc<Routes>) {
    let _ = stream.set_nodelay(true);
    let is_local = peer.to_canonical().is_loopback()
        || stream.local_addr().is_ok_and(|local| local.ip() == peer);
    let has_spoken = CancellationToken::new();
    let service = service_fn(|request| {
        has_spoken.cancel();
        let routes = Arc::clone(&routes);
        async move { Ok::<_, Infallible>(routes.answer(request, is_local).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    tokio::select! {
        _ = connection => {}
        Err(_) = tokio::time::timeout(FIRST_HEADERS, has_spoken.cancelled()) => {}
    }
}

impl Routes {
    async fn answer(&self, request: Request<Incoming>, is_local: bool) -> Response {
        if let Some(refusal) = self.access.refusal(request.headers()) {
            return refusal;
        }
        match (request.uri().path(), &self.admin) {
            ("/mcp", admin) => {
                if let Some(admin) = admin {
                    admin.note_activity();
                }
                self.mcp.handle(request).await
            }
            (path, Some(admin)) if path.starts_with(admin::PREFIX) => {
                if is_local {
                    admin.answer(request).await
                } else {
                    problem(StatusCode::FORBIDDEN, "local use only")
                }
            }
            _ => problem(StatusCode::NOT_FOUND, "the endpoint is /mcp"),
        }
    }
}

fn respond(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn problem(status: StatusCode, message: &str) -> Response {
    respond(status, &json!({"error": message}))
}
