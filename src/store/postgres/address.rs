//! Reads a PostgreSQL URL, and refuses what sqlx would misread or drop.

use std::{env, fmt, str::FromStr};

use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgSslMode},
};
use url::Url;

use super::{password_file, tls_files::TlsFiles};
use crate::store::error::{Result, StoreError};

/// The parameters that sqlx acts on, apart from `options[NAME]`.
const SUPPORTED: &str = "application_name dbname host hostaddr options password port ssl-ca \
    ssl-cert ssl-key ssl-mode ssl-root-cert sslcert sslkey sslmode sslrootcert \
    statement-cache-capacity user";

/// The parameters that only PostgreSQL's own client acts on. Hosting services put them in the URLs
/// that they hand out, so they get a warning and not a refusal.
const IGNORED: &str = "channel_binding client_encoding connect_timeout fallback_application_name \
    gssdelegation gssencmode gsslib keepalives keepalives_count keepalives_idle \
    keepalives_interval krbsrvname load_balance_hosts passfile require_auth requirepeer service \
    ssl_max_protocol_version ssl_min_protocol_version sslcertmode sslcompression sslcrl sslcrldir \
    sslnegotiation sslpassword sslsni target_session_attrs tcp_user_timeout";

const MALFORMED: &str = "it is not a PostgreSQL URL such as \
    postgres://USER:PASSWORD@HOST:PORT/NAME; percent-encode any punctuation in the password";
const SEVERAL_HOSTS: &str = "its URL names several hosts, and only one is supported: \
    give a name or a proxy that always leads to the primary";
const SSL_MODES: &str = "must be disable, allow, prefer, require, verify-ca or verify-full";

/// Where a server is, and how to log in to it.
pub(super) struct Address {
    options: PgConnectOptions,
    uses_password_file: bool,
    tls_files: TlsFiles,
    /// Each `options[NAME]=VALUE`. They are set after the login, where a pooler allows them.
    pub settings: Vec<(String, String)>,
    /// What the URL asks for and does not get.
    pub warnings: Vec<String>,
}

impl Address {
    /// The options for one login. The files are read each time, since they may have changed.
    pub fn login_options(&self) -> Result<PgConnectOptions> {
        let options = self.tls_files.read_into(self.options.clone())?;
        let password = self.uses_password_file.then_some(&options);
        Ok(match password.and_then(password_file::find_password) {
            Some(password) => options.password(&password),
            None => options,
        })
    }
}

impl FromStr for Address {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        let mut url = parse_with_one_host(text)?;
        let (mut supported, mut settings, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (name, value)) in url.query_pairs().into_owned().enumerate() {
            let is_in = |list: &str| list.split(' ').any(|known| known == name);
            let setting = name.strip_prefix("options[");
            if let Some(setting) = setting.and_then(|rest| rest.strip_suffix(']')) {
                settings.push((setting.to_owned(), value));
            } else if is_in(SUPPORTED) {
                check_value(&name, &value)?;
                supported.push((name, value));
            } else if is_in(IGNORED) {
                warnings.push(format!(
                    "`{name}` in the URL is not supported, and is ignored"
                ));
            } else {
                return Err(unknown_parameter(index + 1, &name));
            }
        }

        let has = |names: &[&str]| supported.iter().any(|(name, _)| names.contains(&&**name));
        if !has(&["sslmode", "ssl-mode"])
            && let Ok(mode) = env::var("PGSSLMODE")
            && !mode.is_empty()
        {
            check_value("PGSSLMODE", &mode)?;
        }
        let has_root = has(&["sslrootcert", "ssl-root-cert", "ssl-ca"]);
        let uses_password_file =
            url.password().is_none() && !has(&["password"]) && env::var("PGPASSWORD").is_err();
        if uses_password_file {
            // This keeps sqlx from reading the file: it logs a malformed line, password and all.
            supported.push(("password".into(), String::new()));
        }

        let tls_files = TlsFiles::named_by(&supported);
        url.query_pairs_mut().clear().extend_pairs(supported);
        let options = PgConnectOptions::from_url(&url).map_err(|_| refuse(MALFORMED))?;
        warnings.extend(tls_warning(options.get_ssl_mode(), has_root).map(String::from));
        Ok(Self {
            // PgBouncer refuses a login that sets `extra_float_digits`, and no column holds a float.
            options: options.extra_float_digits(None).disable_statement_logging(),
            uses_password_file,
            tls_files,
            settings,
            warnings,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (host, port) = (self.options.get_host(), self.options.get_port());
        let name = self.options.get_database().unwrap_or_default();
        write!(f, "postgres://{host}:{port}/{name}")
    }
}

fn parse_with_one_host(text: &str) -> Result<Url> {
    let (_, rest) = text.split_once("://").ok_or_else(|| refuse(MALFORMED))?;
    let (authority, after_host) = rest.split_once(['/', '?', '#']).unwrap_or((rest, ""));
    // An unencoded `/`, `?` or `#` would pass part of a password off as the port or the name.
    if after_host.contains('@') {
        return Err(refuse(MALFORMED));
    }
    let hosts = authority.rsplit('@').next().unwrap_or_default();
    if hosts.contains(',') {
        return Err(refuse(SEVERAL_HOSTS));
    }
    text.parse().map_err(|_| refuse(MALFORMED))
}

fn check_value(name: &str, value: &str) -> Result<()> {
    match name {
        "host" | "hostaddr" | "port" if value.contains(',') => Err(refuse(SEVERAL_HOSTS)),
        "sslmode" | "ssl-mode" | "PGSSLMODE" if value.parse::<PgSslMode>().is_err() => {
            Err(refuse(format!("`{name}` {SSL_MODES}")))
        }
        _ => Ok(()),
    }
}

/// The error gives the parameter's position and not its name, which may be part of a password.
fn unknown_parameter(position: usize, name: &str) -> StoreError {
    let name = name.to_lowercase();
    let distance = |known| (strsim::damerau_levenshtein(known, &name), known);
    let advice = match SUPPORTED.split(' ').map(distance).min() {
        Some((..=2, nearest)) => format!("did you mean `{nearest}`?"),
        _ => "remove it, or write a server setting as `options[NAME]=VALUE`".into(),
    };
    refuse(format!(
        "parameter {position} of its URL is unknown: {advice}"
    ))
}

/// Where sqlx checks less than PostgreSQL's own client does with the same URL.
fn tls_warning(mode: PgSslMode, has_root: bool) -> Option<&'static str> {
    match mode {
        PgSslMode::VerifyCa => Some(
            "`sslmode=verify-ca` accepts any certificate from a public authority, \
             even with `sslrootcert`: use `verify-full`",
        ),
        PgSslMode::VerifyFull | PgSslMode::Disable => None,
        _ => has_root.then_some("`sslrootcert` is ignored without `sslmode=verify-full`"),
    }
}

fn refuse(why: impl Into<String>) -> StoreError {
    StoreError::Address(why.into())
}
