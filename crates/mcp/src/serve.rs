//! The life of the server process.

use std::net::SocketAddr;
use std::time::Duration;

use handrail_runtime::Runtime;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::config::{Config, variable};
use crate::flags::{Flags, Transport};
use crate::gate::Pool;
use crate::http::daemon::{Claim, Place};
use crate::http::{self, Admin, HttpError, Listener};
use crate::protocol::Server;
use crate::tools::Tools;
use crate::{Error, daemon, state_folder};

/// How long running calls may go on once an HTTP server is told to stop.
const HTTP_GRACE: Duration = Duration::from_secs(5);
/// The stack of a main thread, which the shell parser's nesting limit is made for.
const STACK_BYTES: usize = 8 << 20;
/// Enough to encrypt several transfers at once. More would only cost memory on a large machine.
const MAX_WORKERS: usize = 4;

/// Where and for whom HTTP is served.
struct Endpoint {
    address: SocketAddr,
    token: String,
    claim: Option<Claim>,
}

/// Serves on the transport that the flags name.
pub fn serve(flags: &Flags) -> Result<(), Error> {
    let config = load(flags)?;
    let endpoint = match flags.transport {
        Transport::Stdio => None,
        Transport::Http => Some(Endpoint::new(flags, &config)?),
    };
    run(flags, &config, endpoint)
}

/// Becomes the shared daemon, or joins the one that runs.
pub fn start(flags: &Flags) -> Result<(), Error> {
    let config = load(flags)?;
    let endpoint = Endpoint::new(flags, &config)?;
    match daemon()?.claim()? {
        Place::Ours(claim) => {
            run(flags, &config, Some(Endpoint { claim: Some(claim), ..endpoint }))
        }
        Place::Taken(daemon) => {
            println!("{}", daemon.join(endpoint.address)?);
            Ok(())
        }
    }
}

fn load(flags: &Flags) -> Result<Config, Error> {
    Ok(Config::load(Runtime::open()?, flags, &mut |warning| tracing::warn!("{warning}"))?)
}

impl Endpoint {
    fn new(flags: &Flags, config: &Config) -> Result<Self, Error> {
        let settings = &config.runtime.config().ssh.server;
        let address = flags.http_addr.as_deref().or(settings.http_addr.as_deref());
        let address = http::resolve(address.unwrap_or(http::DEFAULT_ADDRESS))?;
        let tokens = [
            flags.http_token.clone(),
            std::env::var("SSH_MCP_HTTP_TOKEN").ok(),
            settings.http_token.as_ref().and_then(|token| token.expand(variable)),
        ];
        let mut given = tokens.iter().flatten().map(|token| token.trim());
        let token = match given.find(|token| !token.is_empty()) {
            Some(token) => token.to_owned(),
            None if address.ip().is_loopback() => {
                tracing::info!(
                    "clients must send `Authorization: Bearer TOKEN`; `handrail mcp token` prints the token",
                );
                http::token::generated(&state_folder()?)?
            }
            None => return Err(HttpError::OpenWithoutToken(address).into()),
        };
        Ok(Self { address, token, claim: None })
    }
}

fn run(flags: &Flags, config: &Config, endpoint: Option<Endpoint>) -> Result<(), Error> {
    let state = state_folder()?;
    let pool = Pool::new(flags, config, &state)?;
    let _announced = config.runtime.announce_ssh_server();
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    let executor = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let result = executor.block_on(async {
        if flags.pre_connect {
            pool.gate()?.connect_all().await?;
        }
        let server = Server::new(Tools::new(pool, state.join("output")));
        match endpoint {
            Some(endpoint) => serve_http(server, endpoint).await,
            None => serve_stdio(server).await,
        }
    });
    // A blocking read of standard input cannot be cancelled, so it must not be waited for.
    executor.shutdown_background();
    result
}

async fn serve_stdio(server: Server) -> Result<(), Error> {
    let session = async {
        match server.clone().serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(session) => {
                session.waiting().await.map(drop).map_err(|error| Error::Io(error.into()))
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::Handshake(Box::new(error))),
        }
    };
    let result = tokio::select! {
        result = session => result,
        signal = stop_signal() => signal,
    };
    server.shut_down(Duration::ZERO).await;
    result
}

async fn serve_http(server: Server, endpoint: Endpoint) -> Result<(), Error> {
    let listener = Listener::bind(endpoint.address).await?;
    if let Some(claim) = &endpoint.claim {
        claim.publish(listener.address, &endpoint.token)?;
    }
    tracing::info!("listening on http://{}/mcp", listener.address);
    let admin = Admin::new();
    let result = tokio::select! {
        never = listener.serve(server.clone(), endpoint.token, endpoint.claim.as_ref().map(|_| admin.clone())) => match never {},
        () = admin.finished() => Ok(()),
        signal = stop_signal() => signal,
    };
    server.shut_down(HTTP_GRACE).await;
    result
}

async fn stop_signal() -> Result<(), Error> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
        _ = terminate.recv() => Ok(()),
    }
}
