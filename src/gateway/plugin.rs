//! The plugin.

use std::{
    fmt, io,
    net::{SocketAddr, TcpListener, ToSocketAddrs},
    sync::Arc,
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    Keys, Limits,
    health::{self, Starting},
    listener::Server,
    routes::{self, RenderMetrics},
    state::{Gateway, GatewaySystems, run_jobs},
};
use crate::{
    StorePlugin,
    node::{NodeSystems, require_plugin},
    trade::{TradeSystems, remote::ServesRemoteGame},
};

/// Serves the App's matchmaking and trading over HTTP. It needs a [`StorePlugin`].
///
/// It speaks plain HTTP, so anything beyond loopback belongs behind a proxy that adds TLS.
pub struct GatewayPlugin {
    listener: TcpListener,
    address: SocketAddr,
    keys: Keys,
    limits: Limits,
    metrics: Option<RenderMetrics>,
}

impl GatewayPlugin {
    /// Takes the address now, so that a port in use is an error here and not inside the App.
    pub fn bind(address: impl ToSocketAddrs, keys: Keys) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        // After a restart every client connects at once, and the default has room for 128.
        socket2::SockRef::from(&listener).listen(4096)?;
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            keys,
            limits: Limits::default(),
            metrics: None,
        })
    }

    /// Where it listens, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Serves `/metrics` with the text that `render` gives, such as that of a Prometheus recorder
    /// which the game has installed.
    #[must_use]
    pub fn with_metrics(mut self, render: impl Fn() -> String + Send + Sync + 'static) -> Self {
        self.metrics = Some(Arc::new(render));
        self
    }
}

impl fmt::Debug for GatewayPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("GatewayPlugin"))
            .field("address", &self.address)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

impl Plugin for GatewayPlugin {
    fn build(&self, app: &mut App) {
        use GatewaySystems::*;

        let order = (
            Ask.before(TradeSystems::Intake)
                .before(NodeSystems::Matchmaking),
            (Wake, Answer)
                .chain()
                .after(Ask)
                .after(TradeSystems::Delivery)
                .after(NodeSystems::Matchmaking),
        );
        app.insert_resource(Starting(self.address))
            .init_resource::<ServesRemoteGame>()
            .configure_sets(FixedUpdate, order)
            .add_systems(FixedUpdate, run_jobs.in_set(Ask))
            .add_systems(
                PreUpdate,
                health::publish_readiness.after(NodeSystems::Prepare),
            );
    }

    /// Only the finished App shows which domains there are to serve.
    fn finish(&self, app: &mut App) {
        require_plugin::<StorePlugin>(app, self);
        let gateway = Gateway::new(self.keys.clone(), self.limits.clone(), app.world());
        app.insert_resource(gateway.clone());
        let router = routes::build(app, gateway, self.metrics.clone());
        let max_connections = self.limits.max_connections.get() as usize;
        let server = (self.listener.try_clone())
            .and_then(|listener| Server::start(listener, router, max_connections));
        app.insert_resource(server.expect("the gateway's threads can be started"));
    }
}
