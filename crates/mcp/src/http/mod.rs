//! The streamable HTTP transport.

mod access;
mod admin;
pub mod autostart;
pub mod daemon;
pub mod token;

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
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
use self::admin::Admin;
use self::daemon::Claim;
use crate::config::{Config, variable};
use crate::flags::Flags;
use crate::protocol::Server;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8338";
const MAX_HEADER_BYTES: usize = 16 << 10;
const MAX_BODY_BYTES: usize = 4 << 20;
/// How long a new connection has to send its first headers.
const FIRST_HEADERS: Duration = Duration::from_secs(10);
const IDLE: Duration = Duration::from_mins(2);
/// How long an older client's session outlives its last request. Agents pause for hours.
const SESSION_LIFE: Duration = Duration::from_hours(24);

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

/// Where and for whom HTTP is served.
pub struct Endpoint {
    pub address: SocketAddr,
    pub token: String,
    /// Set if this process is the shared daemon.
    pub claim: Option<Claim>,
}

struct Routes {
    access: Access,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
    admin: Admin,
    /// Only the daemon has the endpoints of `admin`.
    is_daemon: bool,
}

impl Endpoint {
    pub fn new(flags: &Flags, config: &Config) -> Result<Self> {
        let settings = &config.runtime.config().ssh.server;
        let name = flags.http_addr.as_deref().or(settings.http_addr.as_deref());
        let name = name.unwrap_or(DEFAULT_ADDRESS);
        let address = resolve(name).with_context(|| format!("cannot listen on {name}"))?;
        let tokens = [
            flags.http_token.clone(),
            variable("SSH_MCP_HTTP_TOKEN"),
            settings.http_token.expand(variable),
        ];
        let mut given = tokens.iter().flatten().map(|token| token.trim());
        let token = match given.find(|token| !token.is_empty()) {
            Some(token) => token.to_owned(),
            None if address.ip().is_loopback() => {
                tracing::info!(
                    "clients must send `Authorization: Bearer TOKEN`; `handrail mcp token` prints the token",
                );
                token::generated(&crate::state_folder()?)?
            }
            None => bail!(
                "{address} is reachable from other machines, so it needs a token of your own: set SSH_MCP_HTTP_TOKEN"
            ),
        };
        Ok(Self { address, token, claim: None })
    }

    /// Serves until the future is dropped, or the daemon's last user has left.
    pub async fn serve(&self, server: Server) -> Result<()> {
        let listener = TcpListener::bind(self.address).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", self.address))?;
        let address = listener.local_addr()?;
        if let Some(claim) = &self.claim {
            claim.publish(address, &self.token)?;
        }
        tracing::info!("listening on http://{address}/mcp");

        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_LIFE);
        // `Access` checks `Host` and `Origin`, for the daemon's endpoints too.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        let mcp =
            StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config);
        let access = Access { token: self.token.clone(), is_loopback: address.ip().is_loopback() };
        let is_daemon = self.claim.is_some();
        let routes = Arc::new(Routes { access, mcp, admin: Admin::new(), is_daemon });
        while let Some(accepted) =
            routes.admin.finished.run_until_cancelled(listener.accept()).await
        {
            match accepted {
                Ok((stream, peer)) => {
                    tokio::spawn(serve_connection(stream, peer.ip(), Arc::clone(&routes)));
                }
                // Out of descriptors, most likely. Some will be freed.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
        Ok(())
    }
}

/// Resolves `HOST:PORT`. As in Go, `:PORT` means every interface.
fn resolve(address: &str) -> io::Result<SocketAddr> {
    let every_interface = if address.starts_with(':') { "0.0.0.0" } else { "" };
    let found = format!("{every_interface}{address}").to_socket_addrs()?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| io::ErrorKind::NotFound.into())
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
        let path = request.uri().path();
        if path == "/mcp" {
            self.admin.note_activity();
            self.mcp.handle(request).await
        } else if !self.is_daemon || !path.starts_with(admin::PREFIX) {
            problem(StatusCode::NOT_FOUND, "the endpoint is /mcp")
        } else if is_local {
            self.admin.answer(request).await
        } else {
            problem(StatusCode::FORBIDDEN, "local use only")
        }
    }
}

/// The start of an error message about one of the server's own files.
fn cannot_use(path: &Path) -> String {
    format!("cannot use {}", path.display())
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
