//! Reads secrets from the environment and from files. No error quotes one.

use std::{env, path::Path};

use crate::{ConfigError, bounded::SizeLimit, handoff::SharedKey};

/// The key that game servers have too, for connect tokens and for desks.
pub(super) const SHARED_KEY: &str = "WONDER_SHARED_KEY";
/// The key that signs the webhook's requests.
pub(super) const WEBHOOK_KEY: &str = "WONDER_WEBHOOK_KEY";

const SECRET_FILE: SizeLimit = SizeLimit::new("a key or certificate file", 1 << 20);

/// The value of the variable `name`, or the text of the file that `{name}_FILE` names.
pub fn secret(name: &str) -> Result<Option<String>, ConfigError> {
    let file_name = format!("{name}_FILE");
    let bytes = match (env::var_os(name), env::var_os(&file_name)) {
        (None, None) => return Ok(None),
        (Some(value), None) => value.into_encoded_bytes(),
        // The path is not shown, since it may be the secret itself by mistake.
        (None, Some(path)) => SECRET_FILE.read(Path::new(&path)).map_err(|error| {
            ConfigError::new(format!(
                "cannot read the file that {file_name} names: {error}"
            ))
        })?,
        (Some(_), Some(_)) => {
            return Err(ConfigError::new(format!(
                "set {name} or {file_name}, and not both"
            )));
        }
    };
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.trim().into()))
}

pub(super) fn required_key(name: &str) -> Result<SharedKey, ConfigError> {
    let text = secret(name)?.ok_or_else(|| {
        ConfigError::new(format!(
            "the hand-off needs a key in {name}: make one with `wonder keys shared FILE`, and set {name}_FILE to that file"
        ))
    })?;
    (text.parse()).map_err(|error| ConfigError::new(format!("{name}: {error}")))
}

/// Reads the PEM file that the setting `key` names.
pub(super) fn read_pem(key: &str, folder: &Path, file: &Path) -> Result<Vec<u8>, ConfigError> {
    SECRET_FILE.read(&folder.join(file)).map_err(|error| {
        ConfigError::new(format!("cannot read the file that `{key}` names: {error}"))
    })
}
