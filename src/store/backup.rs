//! Copies of a SQLite database that is in use.

use std::{
    fs::{self, File},
    io,
    path::{self, Path},
};

use super::{
    backend::Access,
    error::{Result, StoreError},
    sql::Sql,
    sqlite,
};

/// The copy gets its name only once it is whole and on disk.
pub(super) fn back_up(source: &Path, target: &Path) -> Result<()> {
    let refuse = |path: &Path, error: io::Error| {
        StoreError::Address(format!("cannot write {}: {error}", path.display()))
    };
    let failed = |error| refuse(target, error);
    // A backup is most wanted just before an upgrade, so an older format will do.
    Sql::check_any_format(sqlite::open(source, Access::Read)?)?;
    if target.symlink_metadata().is_ok() {
        return Err(failed(io::Error::other("it exists already")));
    }
    let partial = &path::absolute(target)
        .map_err(failed)?
        .with_added_extension("partial");
    let file = File::create_new(partial).map_err(|error| refuse(partial, error))?;
    let fill = || {
        let permissions = source.metadata().map_err(failed)?.permissions();
        if !permissions.readonly() {
            file.set_permissions(permissions).map_err(failed)?;
        }
        sqlite::open(source, Access::Read)?.copy_into(partial)?;
        file.sync_all().map_err(failed)?;
        fs::rename(partial, target).map_err(failed)
    };
    fill().inspect_err(|_| drop(fs::remove_file(partial)))
}
