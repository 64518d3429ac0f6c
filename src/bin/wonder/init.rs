//! `wonder init`.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Context;
use bevy_wonder::{
    Species, announce::Announcements, command::ReplyTexts, matchmaking::Queues, trade::Channels,
};

use crate::output::say;

pub const ASSETS: &[(&str, &str)] = &[
    ("channels.ron", Channels::BUILT_IN_RON),
    ("species.ron", Species::BUILT_IN_RON),
    ("replies.ron", ReplyTexts::BUILT_IN_RON),
    ("announcements.ron", Announcements::BUILT_IN_RON),
    ("queues.ron", Queues::BUILT_IN_RON),
    #[cfg(feature = "serve")]
    (
        "service.ron",
        bevy_wonder::service::ServiceConfig::BUILT_IN_RON,
    ),
];

/// Write the default config files into a folder, overwriting nothing
#[derive(clap::Args)]
pub struct Args {
    /// The folder, which is created if it is missing
    dir: PathBuf,
}

pub fn run(Args { dir }: Args) -> anyhow::Result<ExitCode> {
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    for (name, text) in ASSETS {
        let path = dir.join(name);
        let shown = path.display();
        match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => say(format_args!("wrote {shown}"))?,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                say(format_args!("kept {shown}, which is already there"))?;
            }
            Err(error) => return Err(error).context(format!("cannot write {shown}")),
        }
    }
    Ok(ExitCode::SUCCESS)
}
