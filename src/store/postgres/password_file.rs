//! PostgreSQL's password file, whose lines are `HOST:PORT:DATABASE:USER:PASSWORD`.

use std::{
    env,
    fs::Metadata,
    path::{Path, PathBuf},
};

use sqlx::postgres::PgConnectOptions;
use tracing::warn;

use crate::bounded::SizeLimit;

const LIMIT: SizeLimit = SizeLimit::new("a password file", 1 << 20);

/// The password for this login, from the file that `PGPASSFILE` names or else from the user's own.
pub(super) fn find_password(login: &PgConnectOptions) -> Option<String> {
    let own = if cfg!(windows) {
        env::var_os("APPDATA").map(|folder| Path::new(&folder).join("postgresql/pgpass.conf"))
    } else {
        env::home_dir().map(|folder| folder.join(".pgpass"))
    };
    let (port, user) = (login.get_port().to_string(), login.get_username());
    let database = login.get_database().unwrap_or(user);
    let wanted = [login.get_host(), &port, database, user];
    let named = env::var_os("PGPASSFILE").map(PathBuf::from);
    let mut texts = named.iter().chain(&own).filter_map(|path| read(path));
    texts.find_map(|text| text.lines().find_map(|line| password_in(line, wanted)))
}

fn read(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok().filter(Metadata::is_file)?;
    if metadata.len() > LIMIT.bytes() || is_open_to_others(&metadata) {
        warn!(
            ?path,
            "a password file must have mode 0600 and at most 1 MiB, so this is ignored"
        );
        return None;
    }
    Some(String::from_utf8_lossy(&LIMIT.read(path).ok()?).into_owned())
}

#[cfg(unix)]
fn is_open_to_others(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o077 != 0
}

#[cfg(not(unix))]
fn is_open_to_others(_: &Metadata) -> bool {
    false
}

/// The line's password, if each field before it is the wanted one or `*`.
fn password_in(line: &str, wanted: [&str; 4]) -> Option<String> {
    let mut fields = vec![String::new()];
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' if fields.len() <= wanted.len() => fields.push(String::new()),
            '\\' => fields.last_mut()?.push(characters.next().unwrap_or('\\')),
            _ => fields.last_mut()?.push(character),
        }
    }
    let password = fields.get(wanted.len())?;
    let mut pairs = fields.iter().zip(wanted);
    let matches = pairs.all(|(field, wanted)| field == "*" || field == wanted);
    matches.then(|| password.clone())
}

#[cfg(test)]
mod tests {
    use super::password_in;

    #[test]
    fn a_line_gives_its_password_only_to_the_login_that_it_names() {
        for (line, password) in [
            (r"\:\:1:5432:game:ash:secret", Some("secret")),
            (r"*:*:*:ash:a\:b\\c", Some(r"a:b\c")),
            ("*:*:*:misty:secret", None),
            ("#*:*:*:*:secret", None),
            ("*:*:*:ash", None),
            ("", None),
        ] {
            let found = password_in(line, ["::1", "5432", "game", "ash"]);
            assert_eq!(found.as_deref(), password, "{line}");
        }
    }
}
