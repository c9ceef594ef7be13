//! Applies a plan's steps, all or none.
//!
//! The backup and each new version are first written to temporary files and synced. Then each target is compared
//! with what the plan read, and replaced by a rename. An error rolls back the files replaced so far.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::backup::{BackupBody, BackupHeader, project_of};
use super::disk::{cannot, holds, is_absence, make_room, remove_if_empty, remove_if_present};
use super::history::{BackupName, History};
use super::prune::{self, Retention};
use super::recover::{Aftermath, commit_backup, recover};
use super::transaction::{FileVersion, Permissions, Transaction};
use super::{Applied, Label, PENDING, Snapshot, Store};
use crate::error::Error;
use crate::files::Step;
use crate::platform::fs::{NewFile, copy_attributes, create_new, rename_over, start_writeback, sync_folder};

/// How many temporary files are open at once. macOS allows a process only 256 open files by default.
const MAX_OPEN_FILES: usize = 64;

impl Store {
    /// Applies the steps in order, unless the disk no longer matches the snapshot. Folders are removed last.
    pub(crate) fn apply(&self, snapshot: &Snapshot, steps: &[Step], label: &Label) -> Result<Applied, Error> {
        let transaction = Transaction::new(snapshot, steps)?;
        let compared_later: HashSet<&Path> = transaction.targets.iter().map(|target| target.requested).collect();
        if !snapshot.is_current_except(|path| compared_later.contains(path)) {
            return Ok(Applied::Stale);
        }
        let history = History::list(&self.state_dir)?.seen_from(project_of(&label.key));
        let (header, body) = transaction.backup(label, &history)?;
        let mut progress = Completed::default();
        match self.write(&transaction, &header, &body, &mut progress) {
            Ok(()) => {
                if prune::is_due(&header) {
                    // The run has succeeded, and a later run will try to prune again, so an error here is ignored.
                    let _ = self.prune(Retention::RecentRuns { now: label.time }, None);
                }
                Ok(Applied::Done { backup: header.id.to_string() })
            }
            Err(stop) => {
                let rolled_back = transaction.roll_back(&progress);
                let cleaned_up = recover(&self.state_dir, *rolled_back.as_ref().unwrap_or(&Aftermath::PartlyChanged));
                match (stop, rolled_back) {
                    (_, Err(error)) => Err(error.with_hint("some files have changed; run this again to finish")),
                    (Abort::Failed(error), Ok(_)) => Err(error),
                    (Abort::Stale, Ok(_)) => cleaned_up.map(|()| Applied::Stale),
                }
            }
        }
    }

    /// Writes and syncs the backup and the temporary files. No target changes yet.
    fn prepare(&self, transaction: &Transaction, header: &BackupHeader, body: &BackupBody) -> Result<(), Error> {
        let pending = self.state_dir.join(PENDING);
        let backup = create_new(&pending, NewFile::Private { executable: false })
            .and_then(|file| body.write(header, &file).map(|()| file))
            .map_err(cannot("write the backup", &pending))?;
        start_writeback(&backup);

        // A folder that takes the place of a file is created once that file is deleted.
        let changing: HashSet<_> =
            transaction.targets.iter().filter(|it| it.changes_kind).map(|it| &*it.path).collect();
        let is_blocked = |folder: &Path| folder.ancestors().any(|above| changing.contains(above));
        for folder in transaction.created_folders.iter().filter(|folder| !is_blocked(folder)) {
            match fs::create_dir(folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && folder.is_dir() => {}
                created => created.map_err(cannot("create this folder", folder))?,
            }
        }
        for batch in transaction.changes.chunks(MAX_OPEN_FILES) {
            let mut staged = Vec::new();
            for (change, version) in batch.iter().filter_map(|change| Some((change, change.after?))) {
                let path = &transaction.targets[change.target].path;
                staged.push((path, version.stage(&change.temporary, path).map_err(cannot("write this file", path))?));
            }
            staged.iter().try_for_each(|(path, file)| file.sync_all().map_err(cannot("write this file", path)))?;
        }
        backup.sync_all().and_then(|()| sync_folder(&self.state_dir)).map_err(cannot("write the backup", &pending))
    }

    fn write(
        &self,
        transaction: &Transaction,
        header: &BackupHeader,
        body: &BackupBody,
        progress: &mut Completed,
    ) -> Result<(), Abort> {
        self.prepare(transaction, header, body)?;
        for change in &transaction.changes {
            let path = &transaction.targets[change.target].path;
            if !holds_version(path, transaction.before(change))? {
                return Err(Abort::Stale);
            }
            if change.after.is_some() && transaction.targets[change.target].changes_kind {
                make_room(path).map_err(cannot("make room for this file", path))?;
            }
            match change.after {
                Some(_) => rename_over(&change.temporary, path).map_err(cannot("replace this file", path))?,
                None => remove_if_present(path).map_err(cannot("remove this file", path))?,
            }
            progress.changes += 1;
        }
        for folder in &transaction.removed_folders {
            if remove_if_empty(folder).map_err(cannot("remove this folder", folder))? {
                progress.removed_folders.push(folder.clone());
            }
        }

        let names = transaction.targets.iter().map(|target| &target.path);
        let names = names.chain(&transaction.created_folders).chain(&progress.removed_folders);
        let changed: BTreeSet<&Path> = names.filter_map(|path| path.parent()).collect();
        for folder in changed {
            match sync_folder(folder) {
                Err(error) if is_absence(&error) => {}
                synced => synced.map_err(cannot("sync this folder", folder))?,
            }
        }
        // This rename needs no sync: if a power cut loses it, recovery repeats it.
        Ok(commit_backup(&self.state_dir, BackupName { id: header.id, interrupted: false })?)
    }
}

/// Why a transaction stopped before its end.
enum Abort {
    /// Another program changed a target after the plan had read it.
    Stale,
    Failed(Error),
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// What a transaction has done so far, and a rollback has to undo.
#[derive(Default)]
struct Completed {
    changes: usize,
    removed_folders: Vec<PathBuf>,
}

impl Transaction<'_> {
    /// Undoes the changes in reverse order. If this stops halfway, the files are therefore in a state that the
    /// transaction also passed through, which recovery can handle.
    fn roll_back(&self, progress: &Completed) -> Result<Aftermath, Error> {
        for folder in progress.removed_folders.iter().rev() {
            fs::create_dir_all(folder).map_err(cannot("put this folder back", folder))?;
        }
        for change in self.changes[..progress.changes].iter().rev() {
            let path = &self.targets[change.target].path;
            if !holds_version(path, change.after)? {
                // Another program has edited the new version. Keep its edit, and keep the earlier changes too,
                // because the new version may refer to those files.
                return Ok(Aftermath::PartlyChanged);
            }
            let put_back = match self.before(change) {
                Some(version) => make_room(path)
                    .and_then(|()| version.stage(&change.temporary, path))
                    .and_then(|file| file.sync_all())
                    .and_then(|()| rename_over(&change.temporary, path)),
                None => remove_if_present(path),
            };
            put_back.map_err(cannot("put this file back after an error", path))?;
        }
        Ok(Aftermath::RolledBack)
    }
}

impl FileVersion<'_> {
    /// Writes this version to `temporary`, with the permissions that it needs to take the place of `replaced`.
    fn stage(self, temporary: &Path, replaced: &Path) -> io::Result<File> {
        let mut file = match self.permissions {
            Permissions::New(kind) => create_new(temporary, kind)?,
            Permissions::Exactly(access) => {
                let file = create_new(temporary, NewFile::Private { executable: false })?;
                copy_attributes(replaced, &file)?;
                access.give_to(&file)?;
                file
            }
        };
        file.write_all(self.bytes)?;
        start_writeback(&file);
        Ok(file)
    }
}

/// Whether the file at `path` is exactly this version. `None` means that there is no file.
fn holds_version(path: &Path, version: Option<FileVersion>) -> Result<bool, Error> {
    let access = version.and_then(|version| match version.permissions {
        Permissions::Exactly(access) => Some(access),
        Permissions::New(_) => None,
    });
    holds(path, version.map(|version| version.bytes), access).map_err(cannot("read this file", path))
}
