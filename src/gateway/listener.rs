//! Accepts connections, and serves each on the gateway's own threads.

use std::{io, net::TcpListener, num::NonZero, sync::Arc, thread, time::Duration};

use axum::Router;
use bevy_ecs::prelude::*;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{runtime::Runtime, sync::Semaphore};
use tracing::warn;

use super::{
    limits::{HEAD_TIMEOUT, MAX_HEAD_BYTES},
    problem::Problem,
};

/// One thread serves more requests than the tick and the store can decide.
const MAX_THREADS: usize = 4;

/// The connections past the limit that are told so. Any more are closed without a word.
const MAX_REFUSED: usize = 256;

/// The gateway's threads. Dropping this closes every connection.
#[derive(Resource)]
pub(super) struct Server(Option<Runtime>);

impl Server {
    pub fn start(
        listener: TcpListener,
        router: Router,
        max_connections: usize,
    ) -> io::Result<Self> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads((cores / 2).clamp(1, MAX_THREADS))
            .thread_name("wonder gateway")
            .enable_all()
            .build()?;
        listener.set_nonblocking(true)?;
        let _inside = runtime.enter();
        let listener = tokio::net::TcpListener::from_std(listener)?;
        runtime.spawn(accept(listener, router, max_connections));
        Ok(Self(Some(runtime)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            // A read of the database can take seconds, and nobody needs its answer.
            runtime.shutdown_timeout(Duration::from_millis(100));
        }
    }
}

async fn accept(listener: tokio::net::TcpListener, router: Router, max_connections: usize) {
    let refusal = || async { Problem::unavailable("the node has too many connections") };
    let (served, refused) = (
        ConnectionGroup::new(router, max_connections, true),
        ConnectionGroup::new(Router::new().fallback(refusal), MAX_REFUSED, false),
    );
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(served.serve(stream).or_else(|it| refused.serve(it))),
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            // The usual cause is the limit on open files, which lasts for a while.
            Err(error) => {
                warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// A number of connections that are all answered by one router.
struct ConnectionGroup {
    router: Router,
    permits: Arc<Semaphore>,
    http: http1::Builder,
}

impl ConnectionGroup {
    fn new(router: Router, connections: usize, keep_alive: bool) -> Self {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES)
            .keep_alive(keep_alive);
        Self {
            router,
            permits: Arc::new(Semaphore::new(connections)),
            http,
        }
    }

    /// Gives the connection back if there is no room for it.
    fn serve(&self, stream: tokio::net::TcpStream) -> Result<(), tokio::net::TcpStream> {
        let Ok(permit) = self.permits.clone().try_acquire_owned() else {
            return Err(stream);
        };
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(self.router.clone());
        let connection = self.http.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            // A caller who hangs up or sends nonsense is no news.
            connection.await.ok();
            drop(permit);
        });
        Ok(())
    }
}
