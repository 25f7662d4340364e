//! The listening socket, TLS, and the one thread that serves all connections.

use crate::access::{Identity, candidates};
use crate::error::{Error, Result, start};
use crate::{Dispatcher, Queue};
use reslink_proto::Connection;
use reslink_proto::wire::jobs_server::JobsServer;
use reslink_proto::wire::workers_server::WorkersServer;
use reslink_tasks::files;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tonic::transport::ServerTlsConfig;
use tonic::transport::server::TcpIncoming;

const LONGEST_TICK: Duration = Duration::from_millis(250);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// A whole allocation's workers may dial in the same instant.
const BACKLOG: u32 = 4096;

/// Serves from [`serve`](Self::serve) until it is dropped. Peers that dial earlier wait.
pub struct Server {
    runtime: Runtime,
    listener: Option<TcpListener>,
    identity: Identity,
    connection: Connection,
    file: Option<PathBuf>,
}

impl Server {
    /// Listens on loopback, with a secret that is written nowhere.
    pub fn private() -> Result<Self> {
        let runtime = runtime()?;
        let listener = listen(&runtime, ([127, 0, 0, 1], 0).into())?;
        Self::new(runtime, listener, Identity::generate()?, &[], None)
    }

    /// Keeps its identity and its connection file in `folder`. Port 0 means last time's if it is free, and else any.
    pub fn kept_in(folder: &Path, address: SocketAddr, advertised: &[String]) -> Result<Self> {
        let (runtime, file) = (runtime()?, folder.join(Connection::FILE_NAME));
        let last = Connection::read(&file).ok();
        // Asking works across nodes, where file locks may not, and leaves nothing stale behind.
        if last.as_ref().is_some_and(|last| runtime.block_on(last.dial()).is_ok()) {
            return Err(Error::AlreadyRunning(folder.to_owned()));
        }
        let last_port = last.and_then(|last| Some(last.addresses.last()?.parse::<SocketAddr>().ok()?.port()));
        let preferred =
            SocketAddr::new(address.ip(), last_port.filter(|_| address.port() == 0).unwrap_or(address.port()));
        let listener = listen(&runtime, preferred).or_else(|_| listen(&runtime, address))?;
        // Each worker takes a descriptor, and the usual allowance is 1024. If it cannot be raised, fewer can join.
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Self::new(runtime, listener, Identity::kept_in(folder)?, advertised, Some(file))
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Starts answering workers, and with a queue clients too. Then it writes the connection file.
    pub fn serve(&mut self, dispatcher: &Dispatcher, queue: Option<&Queue>) -> Result<()> {
        let Some(listener) = self.listener.take() else { return Ok(()) };
        let _context = self.runtime.enter();
        let Identity { certificate, key, .. } = &self.identity;
        let tls = ServerTlsConfig::new().identity(tonic::transport::Identity::from_pem(certificate, key));
        let router = tonic::transport::Server::builder()
            .tls_config(tls.timeout(HANDSHAKE_TIMEOUT))
            .map_err(start)?
            // This only clears away dead connections. Leases expire sooner.
            .http2_keepalive_interval(Some(2 * dispatcher.lease))
            .add_service(tonic_health::server::health_reporter().1)
            .add_service(WorkersServer::with_interceptor(dispatcher.clone(), self.identity.guard()))
            .add_optional_service(
                queue.map(|queue| JobsServer::with_interceptor(queue.clone(), self.identity.guard())),
            );
        tokio::spawn(router.serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true))));
        let dispatcher = dispatcher.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(LONGEST_TICK.min(dispatcher.lease / 4)).await;
                dispatcher.tick();
            }
        });
        let Some(file) = &self.file else { return Ok(()) };
        files::write_json(file, &self.connection)?;
        tracing::info!(addresses = self.connection.addresses.join(" "), connection_file = %file.display(), "listening");
        Ok(())
    }

    fn new(
        runtime: Runtime,
        listener: TcpListener,
        identity: Identity,
        advertised: &[String],
        file: Option<PathBuf>,
    ) -> Result<Self> {
        let connection = identity.connection(candidates(listener.local_addr().map_err(start)?, advertised)?);
        Ok(Self { runtime, listener: Some(listener), identity, connection, file })
    }
}

fn runtime() -> Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(start)
}

fn listen(runtime: &Runtime, address: SocketAddr) -> Result<TcpListener> {
    let _context = runtime.enter();
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|cause| Error::Listen { address, cause })
}
