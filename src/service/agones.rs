//! The section `handoff.agones`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::secret::read_pem;
use crate::{
    ConfigError, RegionId,
    config::{Problem, place, without_repeats},
    handoff::{Agones, AgonesCluster, DeskAddress, SharedKey},
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AgonesSection {
    clusters: Vec<Cluster>,
    /// The name of the players' port in the `GameServer` spec.
    port_name: Option<String>,
    /// Without it, rosters travel in annotations.
    desk: Option<Desk>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Desk {
    port_name: Option<String>,
    address: DeskAddress,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cluster {
    region: RegionId,
    endpoint: String,
    authority_file: PathBuf,
    certificate_file: PathBuf,
    key_file: PathBuf,
    namespace: Option<String>,
    #[serde(default, deserialize_with = "without_repeats")]
    labels: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "without_repeats")]
    labels_from_tags: BTreeMap<String, String>,
}

impl AgonesSection {
    pub fn validate(&self) -> Result<(), Problem> {
        if self.clusters.is_empty() {
            let place = place!["handoff", "agones", "clusters"];
            return Err(Problem::new(place, "list at least one cluster"));
        }
        let mut regions = BTreeSet::new();
        for (index, cluster) in self.clusters.iter().enumerate() {
            let problem = |key: &'static str, message: String| {
                Err(Problem::new(
                    place!["handoff", "agones", "clusters", index, key],
                    message,
                ))
            };
            if !regions.insert(&cluster.region) {
                return problem(
                    "region",
                    format!("`{}` has a cluster already", cluster.region),
                );
            }
            if let Err(error) = AgonesCluster::allocation_url(&cluster.endpoint) {
                return problem("endpoint", error.to_string());
            }
            let mut from_tags = cluster.labels_from_tags.keys();
            if let Some(label) = from_tags.find(|label| cluster.labels.contains_key(*label)) {
                return problem(
                    "labels_from_tags",
                    format!("{label:?} is in `labels` too: keep one"),
                );
            }
        }
        Ok(())
    }

    /// The tags without which a match gets no server in some region.
    pub fn needed_tags(&self) -> BTreeSet<&String> {
        let clusters = self.clusters.iter();
        clusters
            .flat_map(|it| it.labels_from_tags.values())
            .collect()
    }

    pub fn allocator(&self, folder: &Path, key: &SharedKey) -> Result<Agones, ConfigError> {
        let desk = self.desk.clone().unwrap_or_default();
        let game_port = self
            .port_name
            .as_deref()
            .unwrap_or(AgonesCluster::GAME_PORT);
        let desk_port = desk
            .port_name
            .as_deref()
            .unwrap_or(AgonesCluster::DESK_PORT);
        let mut clusters = Vec::new();
        for listed in &self.clusters {
            let cluster = listed.client(folder).map_err(|error| {
                ConfigError::new(format!("the cluster of `{}`: {error}", listed.region))
            })?;
            let cluster = cluster.with_ports(game_port, desk_port);
            clusters.push((
                listed.region.clone(),
                cluster.with_desk_address(desk.address),
            ));
        }
        Ok(match self.desk {
            Some(_) => Agones::new(key, clusters),
            None => Agones::without_desk(clusters),
        })
    }
}

impl Cluster {
    fn client(&self, folder: &Path) -> Result<AgonesCluster, ConfigError> {
        let mut cluster = AgonesCluster::new(
            &self.endpoint,
            &read_pem("authority_file", folder, &self.authority_file)?,
            &read_pem("certificate_file", folder, &self.certificate_file)?,
            &read_pem("key_file", folder, &self.key_file)?,
        )
        .map_err(ConfigError::new)?;
        if let Some(namespace) = &self.namespace {
            cluster = cluster.with_namespace(namespace);
        }
        for (label, value) in &self.labels {
            cluster = cluster.with_label(label, value);
        }
        for (label, tag) in &self.labels_from_tags {
            cluster = cluster.with_label_from_tag(label, tag);
        }
        Ok(cluster)
    }
}
