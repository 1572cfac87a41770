//! The life of the server process.

use std::time::Duration;

use anyhow::{Result, bail};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::config::Config;
use crate::daemon;
use crate::flags::{Flags, Transport};
use crate::gate::Pool;
use crate::http::Endpoint;
use crate::http::daemon::Place;
use crate::protocol::Server;
use crate::tools::Tools;

/// How long running calls may go on once an HTTP server is told to stop.
const HTTP_GRACE: Duration = Duration::from_secs(5);
/// The stack of a main thread, which the shell parser's nesting limit is made for.
const STACK_BYTES: usize = 8 << 20;
/// Enough to encrypt several transfers at once. More would only cost memory on a large machine.
const MAX_WORKERS: usize = 4;

/// Serves on the transport that the flags name.
pub fn serve(flags: &Flags) -> Result<()> {
    let config = load(flags)?;
    let endpoint = match flags.transport {
        Transport::Stdio => None,
        Transport::Http => Some(Endpoint::new(flags, &config)?),
    };
    run(flags, &config, endpoint.as_ref())
}

/// Becomes the shared daemon, or joins the one that runs.
pub fn start(flags: &Flags) -> Result<()> {
    let config = load(flags)?;
    let endpoint = Endpoint::new(flags, &config)?;
    match daemon()?.claim()? {
        Place::Ours(claim) => {
            run(flags, &config, Some(&Endpoint { claim: Some(claim), ..endpoint }))
        }
        Place::Taken(daemon) => {
            println!("{}", daemon.join(endpoint.address)?);
            Ok(())
        }
    }
}

fn load(flags: &Flags) -> Result<Config> {
    Config::current(flags, &mut |warning| tracing::warn!("{warning}"))
}

fn run(flags: &Flags, config: &Config, endpoint: Option<&Endpoint>) -> Result<()> {
    let pool = Pool::new(flags, config)?;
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
        let server = Server::new(Tools::new(pool));
        let result = tokio::select! {
            result = serve_clients(server.clone(), endpoint) => result,
            signal = stop_signal() => signal,
        };
        server.shut_down(if endpoint.is_some() { HTTP_GRACE } else { Duration::ZERO }).await;
        result
    });
    // A blocking read of standard input cannot be cancelled, so it must not be waited for.
    executor.shutdown_background();
    result
}

async fn serve_clients(server: Server, endpoint: Option<&Endpoint>) -> Result<()> {
    if let Some(endpoint) = endpoint {
        return endpoint.serve(server).await;
    }
    match server.serve(rmcp::transport::io::stdio_pipes()).await {
        Ok(session) => Ok(session.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => bail!("the client did not start a session: {error}"),
    }
}

async fn stop_signal() -> Result<()> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
        _ = terminate.recv() => Ok(()),
    }
}
