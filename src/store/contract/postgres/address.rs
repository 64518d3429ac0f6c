//! URLs as people write them.

use std::{env, fs, process::Command};

use super::{node_at, output_of, server, server_with};
use crate::store::{Database, contract::alone::run_alone};

#[test]
fn a_mistake_in_a_url_is_named() {
    for (rest, advice) in [
        ("h/game?ssl_mode=verify-full", "did you mean `ssl"),
        (
            "h/game?user=ash&sslmdoe=require",
            "2 of its URL is unknown: did you mean `sslmode`",
        ),
        ("h/game?search_path=wonder", "`options[NAME]=VALUE`"),
        ("h/game?options[search_path=wonder", "is unknown"),
        ("h/game?sslmode=verify_full", "`sslmode` must be"),
        ("ash:pw@a:5432,b:5432/game", "several hosts"),
        ("a,b/game", "several hosts"),
        ("/game?host=a,b", "several hosts"),
    ] {
        let error = format!("postgres://{rest}")
            .parse::<Database>()
            .unwrap_err();
        assert!(error.to_string().contains(advice), "{rest}: {error}");
    }
    let comma: Database = "postgres://ash:a,b@h:1/game".parse().unwrap();
    assert_eq!(comma.to_string(), "postgres://h:1/game");
}

#[test]
fn reading_a_url_leaves_tracing_to_fall_back_on_log() {
    run_alone(
        |_| {},
        || {
            "postgres://127.0.0.1/game".parse::<Database>().unwrap();
            assert!(!tracing::dispatcher::has_been_set());
        },
    );
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn what_a_url_asks_for_in_vain_is_logged() {
    for (parameters, warning) in [
        ("connect_timeout=9", "`connect_timeout` in the URL"),
        ("sslmode=require&sslrootcert=a", "`sslrootcert` is ignored"),
        ("sslmode=verify-ca", "from a public authority"),
    ] {
        let url = server_with(&format!("dbname=none&{parameters}"));
        let output = output_of(|| format!("{:?}", node_at(&url).node()));
        assert!(output.contains(warning), "{output}");
    }
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_password_file_is_read_and_never_logged() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let name_file = |command: &mut Command| {
        command
            .env("PGPASSFILE", file.path())
            .env_remove("PGPASSWORD");
    };
    run_alone(name_file, || {
        let password = url::Url::parse(&server())
            .unwrap()
            .password()
            .unwrap()
            .to_owned();
        let lines = format!("*:*:*:secret\r\n*:*:*:*:{password}\r\n");
        fs::write(env::var("PGPASSFILE").unwrap(), lines).unwrap();
        let url = super::schema().1.replace(&format!(":{password}@"), "@");
        let output = output_of(|| node_at(&url).node().map(|_| String::new()).unwrap());
        assert!(!output.contains("secret"), "{output}");
    });
}
