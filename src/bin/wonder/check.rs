//! `wonder check`.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::ensure;
use bevy_wonder::{
    ConfigError, Species, announce::Announcements, bounded::SizeLimit, command::ReplyTexts,
    matchmaking::Queues, trade::Channels,
};

use crate::{
    init::ASSETS,
    output::{complain, say},
};

/// Check the config files of a folder; the exit status is 1 if any has an error
#[derive(clap::Args)]
pub struct Args {
    /// The folder with channels.ron and the other files that `wonder init` writes
    dir: PathBuf,
}

pub fn run(Args { dir }: Args) -> anyhow::Result<ExitCode> {
    let report = FolderReport::of(&dir)?;
    for path in &report.valid {
        say(format_args!("ok: {}", path.display()))?;
    }
    if report.errors.is_empty() && !dir.join("channels.ron").exists() {
        complain("warning: there is no channels.ron, so a server cannot trade from this folder");
    }
    for misnamed in misnamed_files(&dir)? {
        complain(format_args!("warning: {misnamed}"));
    }
    if !cfg!(feature = "serve") && dir.join("service.ron").exists() {
        complain("warning: service.ron is not checked: this build lacks the `serve` feature");
    }
    for warning in &report.warnings {
        complain(format_args!("warning: {warning}"));
    }
    for error in &report.errors {
        complain(format_args!("error: {error}"));
    }
    Ok(ExitCode::from(u8::from(!report.errors.is_empty())))
}

/// A message for each file that stands in for a missing one, such as `Channel.ron` or
/// `channels.ron.txt`.
pub fn misnamed_files(dir: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name()));
    let names: BTreeSet<OsString> = names.collect::<io::Result<_>>()?;
    let missing = ASSETS
        .iter()
        .filter(|(meant, _)| !names.contains(OsStr::new(meant)));
    let misnamed = missing.flat_map(|&(meant, _)| {
        let is_like = move |name: &&OsString| {
            let name = name.to_string_lossy().to_lowercase();
            strsim::osa_distance(name.trim_end_matches(".txt"), meant) <= 1
        };
        names.iter().filter(is_like).map(move |name| {
            let path = dir.join(name);
            format!(
                "{} is not read: did you mean to call it {meant}?",
                path.display()
            )
        })
    });
    Ok(misnamed.collect())
}

/// The result of checking the files of an asset folder.
#[derive(Default)]
pub struct FolderReport {
    pub valid: Vec<PathBuf>,
    pub warnings: Vec<ConfigError>,
    pub errors: Vec<String>,
}

impl FolderReport {
    pub fn of(dir: &Path) -> anyhow::Result<Self> {
        ensure!(dir.is_dir(), "{} is not a folder", dir.display());
        let mut report = Self::default();
        let species = report.read(dir.join("species.ron"), |bytes| Species::from_ron(bytes));
        let channels = dir.join("channels.ron");
        let (species, mut settings) = (species.unwrap_or_default(), None);
        report.lint(&channels, |bytes| {
            settings = Channels::from_ron(bytes).ok();
            Channels::lint(bytes, &species)
        });
        report.lint(&dir.join("announcements.ron"), |bytes| match &settings {
            Some(channels) => Announcements::lint(bytes, channels, &species),
            None => Announcements::from_ron(bytes).map(|_| Vec::new()),
        });
        report.read(dir.join("replies.ron"), |bytes| ReplyTexts::from_ron(bytes));
        let mut queues = None;
        report.lint(&dir.join("queues.ron"), |bytes| {
            queues = Queues::from_ron(bytes).ok();
            Queues::lint(bytes)
        });
        #[cfg(feature = "serve")]
        report.lint(&dir.join("service.ron"), |bytes| {
            bevy_wonder::service::ServiceConfig::lint(bytes, queues.as_ref())
        });
        for module in crate::rules::check_configured(dir, settings.as_ref(), queues.as_ref()) {
            match module {
                Ok(path) if report.valid.contains(&path) => {}
                Ok(path) => report.valid.push(path),
                Err(error) => report.errors.push(error),
            }
        }
        // A server that only does matchmaking has no channels.
        if !channels.exists() && !dir.join("queues.ron").exists() {
            let error = format!(
                "{} is missing: `wonder init` writes one",
                channels.display()
            );
            report.errors.push(error);
        }
        Ok(report)
    }

    fn lint(
        &mut self,
        path: &Path,
        lint: impl FnOnce(&[u8]) -> Result<Vec<ConfigError>, ConfigError>,
    ) {
        let warnings = self.read(path.to_owned(), lint).into_iter().flatten();
        self.warnings
            .extend(warnings.map(|warning| warning.in_file(path)));
    }

    /// Parses one file and records the result. Returns `None` for a file that is absent or has an
    /// error.
    fn read<T>(
        &mut self,
        path: PathBuf,
        parse: impl FnOnce(&[u8]) -> Result<T, ConfigError>,
    ) -> Option<T> {
        let parsed = match SizeLimit::CONFIG.read(&path) {
            Ok(bytes) => parse(&bytes).map_err(|error| error.in_file(&path).to_string()),
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => Err(format!("{}: {error}", path.display())),
        };
        match &parsed {
            Ok(_) => self.valid.push(path),
            Err(error) => self.errors.push(error.clone()),
        }
        parsed.ok()
    }
}
