//! The section `handoff.webhook`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::secret::{SHARED_KEY, WEBHOOK_KEY, read_pem, required_key};
use crate::{
    ConfigError,
    config::{Problem, place},
    handoff::{SharedKey, WebhookAllocator},
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WebhookSection {
    url: String,
    authority_file: Option<PathBuf>,
}

impl WebhookSection {
    pub fn validate(&self) -> Result<(), Problem> {
        WebhookAllocator::parse_url(&self.url)
            .map(drop)
            .map_err(|error| Problem::new(place!["handoff", "webhook", "url"], error.to_string()))
    }

    pub fn allocator(
        &self,
        folder: &Path,
        shared_key: &SharedKey,
    ) -> Result<WebhookAllocator, ConfigError> {
        let key = required_key(WEBHOOK_KEY)?;
        if key.expose_bytes() == shared_key.expose_bytes() {
            return Err(ConfigError::new(format!(
                "{WEBHOOK_KEY} and {SHARED_KEY} must differ, or any game server could sign a request"
            )));
        }
        let allocator = WebhookAllocator::new(&self.url, &key).map_err(ConfigError::new)?;
        let Some(file) = &self.authority_file else {
            return Ok(allocator);
        };
        let authority = read_pem("authority_file", folder, file)?;
        allocator
            .with_authority(&authority)
            .map_err(ConfigError::new)
    }
}
