//! What a game server without a desk reads from its own `GameServer` resource.

use std::collections::BTreeMap;

use crate::handoff::{AllocationError, Roster};

const ROSTER: &str = "bevy-wonder/roster";
const STATUS: &str = "bevy-wonder/status";

/// Kubernetes allows 256 KiB for all of an object's annotations. The rest is left for others'.
const MAX_ROSTER_BYTES: usize = 240 * 1024;

pub(super) type Annotations = BTreeMap<&'static str, String>;

/// The status is set too, since a server that hosts a second match still has that of its first.
pub(super) fn hosting(roster: &Roster) -> Result<Annotations, AllocationError> {
    let json = crate::store::to_json(roster);
    if json.len() > MAX_ROSTER_BYTES {
        let cause = "the roster is over 240 KiB, which is too much for an annotation";
        return Err(AllocationError::Misconfigured(cause.into()));
    }
    Ok([(ROSTER, json), (STATUS, "allocated".into())].into())
}

pub(super) fn released() -> Annotations {
    [(STATUS, "released".into())].into()
}
