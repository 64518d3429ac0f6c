//! The certificates and the key that a URL names. sqlx would read files of any size, so it is given
//! their contents.

use std::{env, io::ErrorKind, path::PathBuf};

use sqlx::postgres::PgConnectOptions;

use crate::{
    bounded::SizeLimit,
    store::error::{Result, StoreError},
};

const PEM_FILE: SizeLimit = SizeLimit::new("a certificate or key file", 4 << 20);

struct Kind {
    /// The names of its URL parameter, with PostgreSQL's own first.
    parameters: &'static [&'static str],
    /// The environment variable that applies if the URL has no such parameter.
    variable: &'static str,
    set: fn(PgConnectOptions, Vec<u8>) -> PgConnectOptions,
}

static KINDS: [Kind; 3] = [
    Kind {
        parameters: &["sslrootcert", "ssl-root-cert", "ssl-ca"],
        variable: "PGSSLROOTCERT",
        set: PgConnectOptions::ssl_root_cert_from_pem,
    },
    Kind {
        parameters: &["sslcert", "ssl-cert"],
        variable: "PGSSLCERT",
        set: PgConnectOptions::ssl_client_cert_from_pem,
    },
    Kind {
        parameters: &["sslkey", "ssl-key"],
        variable: "PGSSLKEY",
        set: PgConnectOptions::ssl_client_key_from_pem,
    },
];

pub(super) struct TlsFiles(Vec<(&'static Kind, PathBuf)>);

impl TlsFiles {
    /// The files that these URL parameters, or else the environment, name.
    pub fn named_by(parameters: &[(String, String)]) -> Self {
        let find = |kind: &'static Kind| {
            let mut parameters = parameters.iter();
            let in_url = parameters.rfind(|(name, _)| kind.parameters.contains(&&**name));
            let in_url = in_url.map(|(_, path)| path.into());
            Some((kind, in_url.or_else(|| env::var_os(kind.variable))?.into()))
        };
        Self(KINDS.iter().filter_map(find).collect())
    }

    /// Reads the files as they are now, and adds their contents to `options`.
    pub fn read_into(&self, mut options: PgConnectOptions) -> Result<PgConnectOptions> {
        for (kind, path) in &self.0 {
            match PEM_FILE.read(path) {
                Ok(pem) => options = (kind.set)(options, pem),
                Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                    let parameter = kind.parameters[0];
                    return Err(StoreError::Unavailable(format!("`{parameter}`: {error}")));
                }
                // The value may be PEM text and no path. If not, sqlx reports a file that it needs.
                Err(_) => {}
            }
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_file_is_refused_under_the_name_of_its_parameter() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(5 << 20).unwrap();
        for name in ["sslrootcert", "sslcert", "sslkey"] {
            let files = TlsFiles::named_by(&[(name.into(), file.path().display().to_string())]);
            let error = files.read_into(PgConnectOptions::new_without_pgpass());
            let words = format!("`{name}`: a certificate or key file can have at most");
            assert!(error.unwrap_err().to_string().contains(&words));
        }
    }
}
