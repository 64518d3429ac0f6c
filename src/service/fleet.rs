//! The section `handoff.fleet`.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
};

use serde::Deserialize;

use super::{
    seconds::{Seconds, apply},
    tokens::TokenFormat,
};
use crate::{
    RegionId,
    config::{Problem, place, without_repeats},
    handoff::{Fleet, GameServer, SharedKey},
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FleetSection {
    servers: Vec<Server>,
    lease_seconds: Option<Seconds>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Server {
    name: String,
    region: RegionId,
    address: String,
    desk: String,
    /// How many matches it hosts at once.
    capacity: Option<usize>,
    #[serde(default, deserialize_with = "without_repeats")]
    tags: BTreeMap<String, String>,
}

impl FleetSection {
    /// The tags without which a match gets no server at all.
    pub fn needed_tags(&self) -> BTreeSet<&String> {
        let is_on_all = |tag: &&String| self.servers.iter().all(|it| it.tags.contains_key(*tag));
        let first = self.servers.iter().take(1).flat_map(|it| it.tags.keys());
        first.filter(is_on_all).collect()
    }

    pub fn allocator(&self, key: &SharedKey, tokens: TokenFormat) -> Result<Fleet, Problem> {
        if self.servers.is_empty() {
            let place = place!["handoff", "fleet", "servers"];
            return Err(Problem::new(place, "list at least one server"));
        }
        let mut servers = Vec::new();
        for (index, listed) in self.servers.iter().enumerate() {
            let server = listed.game_server(tokens).map_err(|(key, rule)| {
                let place = place!["handoff", "fleet", "servers", index, key];
                Problem::new(place, format!("`{key}` {rule}"))
            })?;
            servers.push((server, listed.capacity.unwrap_or(1)));
        }
        let fleet = Fleet::new(key, servers).map_err(|error| {
            let index = self.servers.iter().rposition(|it| it.name == error.name);
            let place = place!["handoff", "fleet", "servers", index.unwrap_or_default()];
            Problem::new(place, error.to_string())
        })?;
        Ok(apply(fleet, self.lease_seconds, Fleet::with_lease))
    }
}

impl Server {
    /// An error has the key, and the rule that its value breaks.
    fn game_server(&self, tokens: TokenFormat) -> Result<GameServer, (&'static str, &'static str)> {
        let address = self.address.trim();
        let Ok(desk) = self.desk.trim().parse() else {
            return Err((
                "desk",
                r#"must be an IP address and a port, as in "10.0.0.5:7001""#,
            ));
        };
        if self.name.trim().is_empty() {
            return Err(("name", "cannot be empty"));
        }
        if address.is_empty() {
            return Err(("address", "cannot be empty"));
        }
        if tokens == TokenFormat::Netcode && address.parse::<SocketAddr>().is_err() {
            return Err((
                "address",
                "must be an IP address and a port, for netcode's tokens",
            ));
        }
        if self.capacity == Some(0) {
            return Err(("capacity", "must be at least 1"));
        }
        let mut server = GameServer::without_desk(&self.name, self.region.clone(), address);
        server.desk = desk;
        let tags = self.tags.iter();
        Ok(tags.fold(server, |server, (tag, value)| server.with_tag(tag, value)))
    }
}
