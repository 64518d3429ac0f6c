//! How this node and the whole cluster stand.

use std::collections::{BTreeMap, BTreeSet};

use axum::extract::State;
use bevy_ecs::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    Node, NodeId, PlayerId, RegionId, Role, StoreStatus, Timestamp,
    gateway::{
        caller::Admin,
        extract::Json,
        problem::Problem,
        schema::{Id, Time},
        state::Gateway,
    },
    inspect::{self, Inspector, Status},
    matchmaking::{PlayerRole, Queue, QueueId, Queues},
    store::Store,
    trade::{ChannelId, Channels, PoolId},
};

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(get_cluster_status))
        .routes(routes!(get_node_health))
}

#[derive(Serialize, ToSchema)]
struct NodeHealth {
    /// Null until the node has reached its database.
    #[schema(value_type = Option<u64>)]
    id: Option<NodeId>,
    /// `local`, `orchestrator` or `worker`.
    #[schema(value_type = String)]
    role: Role,
    /// The database's address, without a password.
    database: String,
    /// `connecting`, `ready`, `unavailable` or `halted`.
    store: &'static str,
    store_error: Option<String>,
    /// How many writing transactions the node has committed.
    commits: u64,
    /// How long they took in all.
    commit_millis: f64,
}

/// How the node that answers stands with its database
///
/// It answers during an outage too.
#[utoipa::path(get, path = "/v1/admin/node", tag = "admin",
    responses((status = 200, description = "The node.", body = NodeHealth)),
)]
async fn get_node_health(
    _: Admin,
    State(gateway): State<Gateway>,
) -> Result<Json<NodeHealth>, Problem> {
    let health = |world: &mut World| {
        let (node, store) = (world.resource::<Node>(), world.resource::<Store>());
        let (state, error) = match world.resource() {
            StoreStatus::Connecting => ("connecting", None),
            StoreStatus::Ready => ("ready", None),
            StoreStatus::Unavailable(error) => ("unavailable", Some(error)),
            StoreStatus::Halted(error) => ("halted", Some(error)),
        };
        Json(NodeHealth {
            id: node.id(),
            role: node.role(),
            database: store.database().to_string(),
            store: state,
            store_error: error.map(ToString::to_string),
            commits: store.writes(),
            commit_millis: store.write_time().as_secs_f64() * 1000.0,
        })
    };
    gateway.on_tick(health).await
}

#[derive(Serialize, ToSchema)]
struct ClusterStatus {
    /// The time on the node that answers.
    #[schema(value_type = Time)]
    now: Timestamp,
    /// The running nodes. One that was killed is listed until its lease has run out.
    nodes: Vec<NodeStatus>,
    leases: Vec<LeaseStatus>,
    queues: Vec<QueueStatus>,
    drained_regions: Vec<DrainedRegion>,
    channels: Vec<ChannelStatus>,
    pools: Vec<PoolStatus>,
    #[schema(value_type = Vec<Id>)]
    banned: Vec<PlayerId>,
    /// The players who were last seen with a rolled-back save, and cannot trade.
    #[schema(value_type = Vec<Id>)]
    rolled_back: Vec<PlayerId>,
}

#[derive(Serialize, ToSchema)]
struct NodeStatus {
    #[schema(value_type = u64)]
    id: NodeId,
    /// `local`, `orchestrator` or `worker`.
    #[schema(value_type = String)]
    role: Role,
    /// For each config file or rule module that it has refused: which, and what is wrong.
    config_errors: Vec<String>,
    /// The modules that its queues and channels name.
    rules: Vec<RuleStatus>,
}

#[derive(Serialize, ToSchema)]
struct RuleStatus {
    /// As the config names it. A scorer that the game has set in Rust has none.
    module: Option<String>,
    /// The hash of the module in force, or the label of a scorer in Rust. Null if none has loaded.
    hash: Option<String>,
    /// The published version in force, or null for the node's own file.
    version: Option<u32>,
}

impl From<inspect::RuleStatus> for RuleStatus {
    fn from(rule: inspect::RuleStatus) -> Self {
        Self {
            module: rule.module,
            hash: rule.hash,
            version: rule.version,
        }
    }
}

#[derive(Serialize, ToSchema)]
struct LeaseStatus {
    /// `trade`, or `match/` and a queue's id.
    name: String,
    /// The node that holds it. While there is none, requests wait.
    #[schema(value_type = Option<u64>)]
    coordinator: Option<NodeId>,
    /// It rises with each new holder.
    epoch: u64,
    /// How many events its coordinators have committed.
    events: u64,
    requests_waiting: bool,
}

#[derive(Serialize, ToSchema)]
struct QueueStatus {
    #[schema(value_type = Id)]
    id: QueueId,
    /// Its live tickets.
    tickets: usize,
    /// The players in them.
    players: usize,
    #[schema(value_type = Option<u64>)]
    coordinator: Option<NodeId>,
    /// Where it may play. With none, that is any region.
    #[schema(value_type = Vec<Id>)]
    regions: Vec<RegionId>,
    /// The roles that have leaderboards of their own.
    #[schema(value_type = Vec<Id>)]
    leaderboard_roles: Vec<PlayerRole>,
    paused: Option<Restriction>,
    rule: Option<RuleStatus>,
}

/// Who paused a queue or drained a region, and when.
#[derive(Serialize, ToSchema)]
struct Restriction {
    by: String,
    #[schema(value_type = Time)]
    since: Timestamp,
}

impl From<inspect::Restriction> for Restriction {
    fn from(inspect::Restriction { by, since }: inspect::Restriction) -> Self {
        Self { by, since }
    }
}

#[derive(Serialize, ToSchema)]
struct DrainedRegion {
    #[schema(value_type = Id)]
    id: RegionId,
    #[serde(flatten)]
    restriction: Restriction,
}

#[derive(Serialize, ToSchema)]
struct ChannelStatus {
    #[schema(value_type = Id)]
    id: ChannelId,
    paused: bool,
    /// How many entries wait for a partner.
    queued: usize,
    /// When the oldest of them was accepted.
    #[schema(value_type = Option<Time>)]
    oldest: Option<Timestamp>,
    /// How many results wait for their owners.
    ready: usize,
    #[schema(value_type = Option<Id>)]
    pool: Option<PoolId>,
}

#[derive(Serialize, ToSchema)]
struct PoolStatus {
    #[schema(value_type = Id)]
    id: PoolId,
    size: usize,
}

/// What this node's config has. The database knows only the queues and channels that are in use.
struct Configured {
    queues: BTreeMap<QueueId, Queue>,
    pools_of_channels: BTreeMap<ChannelId, Option<PoolId>>,
}

impl Configured {
    fn of(world: &mut World) -> Self {
        let queues = world
            .get_resource::<Queues>()
            .into_iter()
            .flat_map(Queues::iter);
        let channels = world
            .get_resource::<Channels>()
            .into_iter()
            .flat_map(|all| &all.channels);
        Self {
            queues: queues.map(|it| (it.id.clone(), it.clone())).collect(),
            pools_of_channels: channels
                .map(|it| (it.id.clone(), it.pool_id.clone()))
                .collect(),
        }
    }

    /// A queue that this node lacks is listed while it has a coordinator, tickets or a pause.
    fn queues(&self, status: &mut Status) -> Vec<QueueStatus> {
        let stored = status.queues.keys().filter_map(|id| QueueId::new(id).ok());
        let ids = BTreeSet::from_iter(stored.chain(self.queues.keys().cloned()));
        let queues = ids.into_iter().filter_map(|id| {
            let (settings, lease) = (
                self.queues.get(&id),
                status.leases.get(&format!("match/{id}")),
            );
            let depth = status.queues.get(id.as_str()).copied().unwrap_or_default();
            let rated_by_role = settings.filter(|queue| queue.rating.per_role).into_iter();
            let teams = rated_by_role.flat_map(|queue| queue.team_shapes());
            let roles = BTreeSet::from_iter(teams.flat_map(|team| team.roles.keys().cloned()));
            let queue = QueueStatus {
                tickets: depth.tickets,
                players: depth.players,
                coordinator: lease.and_then(|lease| lease.coordinator),
                regions: settings.map(|it| it.regions.clone()).unwrap_or_default(),
                leaderboard_roles: roles.into_iter().collect(),
                paused: status.paused_queues.remove(&id).map(Into::into),
                rule: status.queue_rules.remove(&id).map(Into::into),
                id,
            };
            let is_in_use =
                queue.coordinator.is_some() || queue.tickets > 0 || queue.paused.is_some();
            (settings.is_some() || is_in_use).then_some(queue)
        });
        queues.collect()
    }

    fn channels(&self, status: &Status) -> Vec<ChannelStatus> {
        let ids = BTreeSet::from_iter(status.channels.keys().chain(self.pools_of_channels.keys()));
        let channel = |id: &ChannelId| {
            let stored = status.channels.get(id).cloned().unwrap_or_default();
            ChannelStatus {
                id: id.clone(),
                paused: stored.paused,
                queued: stored.queued,
                oldest: stored.oldest,
                ready: stored.ready,
                pool: self.pools_of_channels.get(id).cloned().flatten(),
            }
        };
        ids.into_iter().map(channel).collect()
    }
}

/// How the whole cluster stands
///
/// It reads every open offer, so ask at most once a second.
#[utoipa::path(get, path = "/v1/admin/status", tag = "admin",
    responses((status = 200, description = "Each list is sorted.", body = ClusterStatus)),
)]
async fn get_cluster_status(
    _: Admin,
    State(gateway): State<Gateway>,
) -> Result<Json<ClusterStatus>, Problem> {
    gateway.check_ready()?;
    let configured = gateway.on_tick(Configured::of).await?;
    let mut status = gateway.read(Inspector::status).await?;
    for pool in configured.pools_of_channels.values().flatten() {
        status.pools.entry(pool.clone()).or_default();
    }
    let (queues, channels) = (configured.queues(&mut status), configured.channels(&status));
    let nodes = status.nodes.into_iter().map(|node| NodeStatus {
        id: node.id,
        role: node.role,
        config_errors: node.config_errors,
        rules: node.rules.into_iter().map(Into::into).collect(),
    });
    let leases = status.leases.into_iter().map(|(name, lease)| LeaseStatus {
        name,
        coordinator: lease.coordinator,
        epoch: lease.epoch,
        events: lease.events,
        requests_waiting: lease.requests_waiting,
    });
    let drained = status
        .drained_regions
        .into_iter()
        .map(|(id, it)| DrainedRegion {
            id,
            restriction: it.into(),
        });
    let pools = status
        .pools
        .into_iter()
        .map(|(id, size)| PoolStatus { id, size });
    Ok(Json(ClusterStatus {
        now: gateway.clock.now(),
        nodes: nodes.collect(),
        leases: leases.collect(),
        queues,
        drained_regions: drained.collect(),
        channels,
        pools: pools.collect(),
        banned: status.banned,
        rolled_back: status.rolled_back,
    }))
}
