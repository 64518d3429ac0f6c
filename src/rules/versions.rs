//! Published versions of modules, kept in the store for the whole cluster.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

use super::{RuleHash, RuleModule};
use crate::{
    clock::Timestamp,
    store::{Access, Changes, Database, Session, StoreError, Table, Transaction},
    text::text_id,
};

/// The latest and the current version of each name. Nodes poll only this table.
const HEADS: Table<Head> = Table::new("rules");
const VERSIONS: Table<Version> = Table::owned("rule_versions", |version| version.name.as_str());
/// Each module's binary form as Base64, by its hash.
const CODE: Table<String> = Table::new("rule_code");

/// How often a change is tried if it conflicts with another operator's.
const ATTEMPTS: usize = 8;

text_id! {
    /// What a module is published as: its file's name in lower case, without folders or extension.
    ///
    /// `rules/Anti_Smurf.wasm` and `anti_smurf` both give `anti_smurf`.
    RuleName,
    |path: &str| {
        let path = path.to_lowercase();
        let mut name = path.rsplit(['/', '\\']).next().unwrap_or_default().trim();
        while let Some(stem) = name.strip_suffix(".wasm").or(name.strip_suffix(".wat")) {
            name = stem.trim();
        }
        name.to_owned()
    }
}

/// One published module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// The name that it was published under.
    pub name: RuleName,
    /// Counted from 1 for each name.
    pub number: u32,
    /// The hash that the matches which it scores record.
    pub hash: RuleHash,
    /// When it was published.
    pub at: Timestamp,
    /// The operator's note.
    pub note: String,
    /// The version that was current before it, to which a rollback returns.
    pub replaced: Option<u32>,
    /// Whether nodes are to run it.
    #[serde(skip)]
    pub current: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Head {
    latest: u32,
    current: Option<Current>,
}

/// The version of a name that nodes are to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Current {
    pub number: u32,
    pub hash: RuleHash,
}

/// What [`Published::rollback`] puts in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rollback {
    /// The version or file that was in force before the current version was published.
    Previous,
    /// This version, which may be a later one.
    To(u32),
    /// The file that the config names, on each node.
    File,
}

/// Why a version could not be published or rolled back. Nothing changed, unless the store is
/// [unavailable](StoreError::Unavailable) and the outcome unknown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PublishError {
    /// The database failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// No version of the name is current.
    #[error("no published version of `{0}` is in force")]
    NothingInForce(RuleName),
    /// The name has no version with this number.
    #[error("`{0}` has no version {1}")]
    NoSuchVersion(RuleName, u32),
    /// The note is over [`Published::MAX_NOTE_BYTES`].
    #[error("a note can have at most {} bytes", Published::MAX_NOTE_BYTES)]
    LongNote,
}

/// The versions in a database that a server has created. Its methods block.
///
/// On every node, a name's current version takes the place of the file with that name.
#[derive(Clone, Debug)]
pub struct Published(Database);

impl Published {
    /// The most bytes in a version's note.
    pub const MAX_NOTE_BYTES: usize = 1024;

    /// The versions in `database`.
    pub fn new(database: Database) -> Self {
        Self(database)
    }

    /// Adds a version and makes it current. If this module is current already, nothing changes.
    pub fn publish(
        &self,
        name: &RuleName,
        module: &RuleModule,
        note: &str,
        at: Timestamp,
    ) -> Result<Version, PublishError> {
        if note.len() > Self::MAX_NOTE_BYTES {
            return Err(PublishError::LongNote);
        }
        self.change(name, |versions, head, changes| {
            let current = versions.iter().find(|version| version.current);
            if let Some(same) = current.filter(|version| version.hash == module.hash()) {
                return Ok(same.clone());
            }
            let version = Version {
                name: name.clone(),
                number: head.latest + 1,
                hash: module.hash(),
                at,
                note: note.to_owned(),
                replaced: current.map(|version| version.number),
                current: true,
            };
            (head.latest, head.current) = (version.number, Some(Current::from(&version)));
            changes.insert(
                &VERSIONS,
                format!("{name}/{:010}", version.number),
                0,
                &version,
            );
            changes.put(
                &CODE,
                version.hash,
                &BASE64_STANDARD.encode(module.binary()),
            );
            Ok(version)
        })
    }

    /// Makes another version current and returns it, or `None` if the file now applies.
    pub fn rollback(&self, name: &RuleName, to: Rollback) -> Result<Option<Version>, PublishError> {
        self.change(name, |versions, head, _| {
            let current = versions.iter().find(|version| version.current);
            let current = current.ok_or_else(|| PublishError::NothingInForce(name.clone()));
            let number = match to {
                Rollback::Previous => current?.replaced,
                Rollback::File => current.map(|_| None)?,
                Rollback::To(number) => Some(number),
            };
            let find = |number| {
                let version = versions.iter().find(|version| version.number == number);
                let version = version.cloned().map(|version| Version {
                    current: true,
                    ..version
                });
                version.ok_or_else(|| PublishError::NoSuchVersion(name.clone(), number))
            };
            let version = number.map(find).transpose()?;
            head.current = version.as_ref().map(Current::from);
            Ok(version)
        })
    }

    /// Every version, by name and then by number.
    pub fn list(&self) -> Result<Vec<Version>, StoreError> {
        Session::new(self.0.clone(), Access::Read).read(|tx| {
            let mut heads = Vec::new();
            tx.scan(&HEADS, |head| heads.push(head))?;
            let mut all = Vec::new();
            for head in heads {
                all.extend(versions(tx, &head.key, head.value)?);
            }
            Ok(all)
        })
    }

    /// Lets `edit` change a name's head. It tries again if another operator has changed it
    /// meanwhile.
    fn change<T>(
        &self,
        name: &RuleName,
        edit: impl Fn(&[Version], &mut Head, &mut Changes) -> Result<T, PublishError>,
    ) -> Result<T, PublishError> {
        let mut session = Session::new(self.0.clone(), Access::Write);
        let mut attempt = || {
            session.write(|tx| {
                let old = tx.get(&HEADS, [name])?.pop();
                let mut head = old.as_ref().map(|old| old.value).unwrap_or_default();
                let mut changes = Changes::default();
                let outcome = edit(&versions(tx, name.as_str(), head)?, &mut head, &mut changes);
                if outcome.is_ok() {
                    match old {
                        Some(old) => changes.update(&HEADS, name, old.version, &head),
                        None => changes.insert(&HEADS, name, 0, &head),
                    }
                    tx.apply(changes)?;
                }
                Ok(outcome)
            })
        };
        for _ in 1..ATTEMPTS {
            match attempt() {
                Err(StoreError::Conflict(_)) => {}
                outcome => return outcome?,
            }
        }
        attempt()?
    }
}

impl From<&Version> for Current {
    fn from(&Version { number, hash, .. }: &Version) -> Self {
        Self { number, hash }
    }
}

fn versions(tx: &mut Transaction, name: &str, head: Head) -> Result<Vec<Version>, StoreError> {
    let records = tx.owned_by(&VERSIONS, [name])?.into_iter();
    let mark = |version: Version| Version {
        current: head.current == Some(Current::from(&version)),
        ..version
    };
    Ok(records.map(|record| mark(record.value)).collect())
}

/// The version of `name` that nodes are to run.
pub(super) fn current(
    tx: &mut Transaction,
    name: &RuleName,
) -> Result<Option<Current>, StoreError> {
    Ok(tx
        .get(&HEADS, [name])?
        .pop()
        .and_then(|head| head.value.current))
}

/// A published module's bytes, unless they are missing or are not the ones that were published.
pub(super) fn code(tx: &mut Transaction, hash: RuleHash) -> Result<Option<Vec<u8>>, StoreError> {
    let record = tx.get(&CODE, [hash])?.pop();
    let bytes = record.and_then(|record| BASE64_STANDARD.decode(record.value).ok());
    Ok(bytes.filter(|bytes| RuleHash::of(bytes) == hash))
}
