//! The newest fixtures hold every table, and every kind of record, event and request.
//!
//! The stored types are private, so their kinds are read from the source. A kind that a later
//! release adds needs a fixture of its own, which is listed here beside the others.

use std::{collections::BTreeSet, fs, path::Path};

const SQLITE: &[&str] = &[include_str!("2.sqlite.sql")];
const POSTGRES: &[&str] = &[include_str!("2.postgres.sql")];

/// The file and the name of each enum that is stored as JSON.
const JSON_ENUMS: [(&str, &str); 12] = [
    ("trade/stored.rs", "StoredTradeEvent"),
    ("trade/stored.rs", "StoredCause"),
    ("trade/stored.rs", "StoredReturnReason"),
    ("trade/stored.rs", "StoredRemovalReason"),
    ("trade/stored.rs", "StoredRefusal"),
    ("trade/stored.rs", "StoredAdminAction"),
    ("trade/records.rs", "Live"),
    ("trade/records.rs", "IdRecord"),
    ("trade/protocol.rs", "Request"),
    ("trade/remote/request.rs", "RemoteAction"),
    ("party/records.rs", "LedgerEntry"),
    ("matchmaking/admin.rs", "QueueAction"),
];

/// What the fixtures lack, and why.
const NEVER_WRITTEN: [&str; 6] = [
    // Only release 0.1 wrote these, and the mishaps of format 1 have one.
    "record trade.pardons",
    // A player's own node gives these refusals, and stores nothing.
    "StoredRefusal::Unavailable",
    "StoredRefusal::NotOwned",
    "StoredRefusal::Busy",
    "StoredRefusal::LastInParty",
    "StoredRefusal::NothingToClaim",
];

#[test]
fn the_sqlite_fixtures_hold_every_kind() {
    assert_eq!(missing_from(SQLITE), NEVER_WRITTEN);
}

#[test]
fn the_postgres_fixtures_hold_every_kind() {
    assert_eq!(missing_from(POSTGRES), NEVER_WRITTEN);
}

fn missing_from(dumps: &[&str]) -> Vec<String> {
    let rows = Vec::from_iter(dumps.iter().flat_map(|dump| rows(dump)));
    let of_table = |table: &'static str| rows.iter().filter(move |row| row.table == table);
    let mut missing = Vec::new();
    for table in tables() {
        if !rows.iter().any(|row| row.table == table) {
            missing.push(format!("table {table}"));
        }
    }
    for kind in record_kinds() {
        let mut records = of_table("wonder_records").chain(of_table("wonder_small_records"));
        if !records.any(|row| row.values.starts_with(&format!("'{kind}',"))) {
            missing.push(format!("record {kind}"));
        }
    }

    for (file, name) in JSON_ENUMS {
        // Several enums have variants of one name, so each is sought where it is written.
        let (table, contexts): (_, &[_]) = match name {
            "StoredTradeEvent" => ("wonder_journal", &["[{", "},{"]),
            "Request" => ("wonder_requests", &["[{", "},{"]),
            "StoredCause" => ("wonder_journal", &[r#""cause":"#]),
            "StoredReturnReason" => ("wonder_journal", &[r#""return":"#]),
            "StoredRemovalReason" => ("wonder_journal", &[r#""reason":"#]),
            "StoredRefusal" => ("wonder_journal", &[r#""refusal":"#, r#""reason":"#]),
            "StoredAdminAction" => ("wonder_journal", &[r#""action":"#]),
            "RemoteAction" => ("wonder_requests", &[r#""action":"#]),
            "QueueAction" => ("wonder_records", &[r#""action":"#]),
            "IdRecord" => ("wonder_small_records", &["'"]),
            "Live" => ("wonder_records", &["'"]),
            _ => ("wonder_records", &[r#"","#]),
        };
        let text = String::from_iter(of_table(table).map(Row::text));
        for variant in variants(file, name) {
            let tag = snake_case(&variant);
            let is_after = |context| {
                text.contains(&format!("{context}\"{tag}\""))
                    || text.contains(&format!("{context}{{\"{tag}\""))
            };
            if !contexts.iter().any(is_after) {
                missing.push(format!("{name}::{variant}"));
            }
        }
    }

    for (table, file, name) in [
        ("wonder_journal", "event.rs", "StoredEvent"),
        ("wonder_requests", "request.rs", "StoredRequest"),
    ] {
        let binary = of_table(table).filter(|row| row.values.contains("'match"));
        let found = BTreeSet::from_iter(binary.flat_map(|row| variant_numbers(&row.blob())));
        for (number, variant) in (0..).zip(variants(&format!("matchmaking/stored/{file}"), name)) {
            if !found.contains(&number) {
                missing.push(format!("{name}::{variant}"));
            }
        }
    }
    missing
}

/// One `INSERT` of a dump.
struct Row<'a> {
    table: &'a str,
    values: &'a str,
}

fn rows(dump: &str) -> impl Iterator<Item = Row<'_>> {
    dump.split("\nINSERT INTO ").skip(1).map(|statement| Row {
        table: statement.split(' ').next().unwrap(),
        values: statement.split_once('(').unwrap().1,
    })
}

impl Row<'_> {
    /// Its binary column, which is empty if it has none.
    fn blob(&self) -> Vec<u8> {
        let start = (self.values.split_once(",X'")).or(self.values.split_once(r", '\x"));
        let hex = start.map_or("", |(_, rest)| rest.split('\'').next().unwrap());
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        (0..hex.len()).step_by(2).map(byte).collect()
    }

    fn text(&self) -> String {
        format!("{}{}", self.values, String::from_utf8_lossy(&self.blob()))
    }
}

/// The variant of each item in one of matchmaking's rows.
fn variant_numbers(row: &[u8]) -> Vec<u8> {
    type Head = (Vec<Vec<String>>, Vec<usize>);
    let ((_regions, lengths), mut items): (Head, _) = postcard::take_from_bytes(row).unwrap();
    let first_byte = |length| items.split_off(..length).unwrap()[0];
    lengths.into_iter().map(first_byte).collect()
}

fn source(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new("src").join(path)).unwrap()
}

/// Those that the migrations leave.
fn tables() -> BTreeSet<String> {
    let files = fs::read_dir("src/store/migrations/sqlite").unwrap().count();
    let mut tables = BTreeSet::new();
    for format in 1..=files {
        for line in source(format!("store/migrations/sqlite/{format}.sql")).lines() {
            match Vec::from_iter(line.split([' ', ';']))[..] {
                ["CREATE", "TABLE", name, ..] => assert!(tables.insert(name.to_owned())),
                ["DROP", "TABLE", name, ..] => assert!(tables.remove(name)),
                _ => {}
            }
        }
    }
    assert!(tables.contains("wonder_journal"));
    tables
}

/// The name of each `Table` outside tests and the upgrade from format 1.
fn record_kinds() -> BTreeSet<String> {
    let (mut paths, mut kinds) = (vec![Path::new("src").to_owned()], BTreeSet::new());
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|it| it.unwrap().path()));
        } else if path.extension() == Some("rs".as_ref()) && !path.ends_with("format_1.rs") {
            let text = fs::read_to_string(path).unwrap();
            let calls = ["Table::new(", "Table::owned("].map(|call| text.split(call).skip(1));
            let name = |rest: &str| {
                let name = rest.trim_start().strip_prefix('"')?.split('"').next();
                name.filter(|it| !it.starts_with("test.")).map(String::from)
            };
            kinds.extend(calls.into_iter().flatten().filter_map(name));
        }
    }
    assert!(kinds.contains("trade.live"));
    kinds
}

/// In their order. It relies on `rustfmt`, which starts each on a line of its own.
fn variants(file: &str, name: &str) -> Vec<String> {
    let text = source(file);
    let (_, body) = text.split_once(&format!("enum {name} {{\n")).expect(name);
    let lines = body.lines().take_while(|line| *line != "}");
    let words = lines.filter_map(|line| line.strip_prefix("    ")?.split(['(', ' ', ',']).next());
    let variants = words.filter(|word| word.starts_with(char::is_uppercase));
    let variants = Vec::from_iter(variants.map(String::from));
    assert!(variants.len() > 1, "{name}");
    variants
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().map(|letter| match letter.is_uppercase() {
        true => format!("_{}", letter.to_ascii_lowercase()),
        false => letter.into(),
    });
    String::from_iter(letters)[1..].into()
}
