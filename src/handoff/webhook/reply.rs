//! Reads the replies of the game's back end.

use std::num::NonZeroU16;

use serde::Deserialize;
use ureq::http::StatusCode;

use crate::{
    RegionId,
    handoff::{AllocationError, GameServer, http},
    text::is_control,
};

/// The most bytes in a server's address or name. Both are stored with the match.
const MAX_TEXT_BYTES: usize = 512;

/// Other fields are ignored, so that a back end can pass on what its host has told it.
#[derive(Deserialize)]
struct AllocatedServer {
    address: String,
    port: Option<NonZeroU16>,
    name: Option<String>,
}

pub(super) fn server(body: &[u8], region: &RegionId) -> Result<GameServer, AllocationError> {
    let unusable = |cause: &str| {
        AllocationError::Unavailable(format!("the webhook's reply: {}", http::quote(cause)))
    };
    let AllocatedServer {
        address,
        port,
        name,
    } = serde_json::from_slice(http::without_byte_order_mark(body))
        .map_err(|error| unusable(&error.to_string()))?;
    for (field, text) in [("address", Some(&address)), ("name", name.as_ref())] {
        if text.is_some_and(|text| !is_usable(text)) {
            return Err(unusable(&format!(
                "`{field}` must have 1 to {MAX_TEXT_BYTES} bytes, and no control character"
            )));
        }
    }
    let address = match port {
        Some(port) => http::host_and_port(&address, port.get()),
        None => address,
    };
    let name = name.unwrap_or_else(|| address.clone());
    Ok(GameServer::without_desk(name, region.clone(), &address))
}

fn is_usable(text: &str) -> bool {
    !text.trim().is_empty() && text.len() <= MAX_TEXT_BYTES && !text.contains(is_control)
}

pub(super) fn error(status: StatusCode, body: &[u8]) -> AllocationError {
    let body = http::quote(String::from_utf8_lossy(body).trim());
    http::status_error(status, format!("the webhook answered {status}: {body}"))
}
