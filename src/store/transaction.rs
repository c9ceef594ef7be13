//! Turns a plan's steps into operations on real paths, and builds the backup that describes them. Writes nothing.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use super::backup::{self, BackupBody, BackupHeader, SavedContent, StoredPath, project_of};
use super::history::History;
use super::snapshot::CachedFile;
use super::{Label, Role, Snapshot};
use crate::error::{Error, ErrorKind};
use crate::files::{FileState, MAX_FILE_BYTES, MAX_FILE_MIB, Probe, Source, Step, makes_room};
use crate::platform::folder_id;
use crate::platform::fs::{Access, NewFile};

/// All that one run changes, with symbolic links resolved and the files' present contents at hand.
#[derive(Default)]
pub(super) struct Transaction<'a> {
    pub(super) targets: Vec<TargetFile<'a>>,
    pub(super) changes: Vec<FileOperation<'a>>,
    pub(super) created_folders: Vec<PathBuf>,
    pub(super) removed_folders: Vec<PathBuf>,
    /// The index in `targets` of each path.
    target_indexes: HashMap<OsString, usize>,
    /// The same paths as `created_folders`.
    known_folders: HashSet<PathBuf>,
}

/// A file that the run writes or deletes.
pub(super) struct TargetFile<'a> {
    /// The path as the plan gave it.
    pub(super) requested: &'a Path,
    /// The path with its symbolic links resolved.
    pub(super) path: PathBuf,
    original: Option<(Arc<Vec<u8>>, Access)>,
    /// Whether the run turns this path, or a folder above it, from a file into a folder or back.
    pub(super) changes_kind: bool,
    last_change: Option<usize>,
}

/// One write or deletion.
pub(super) struct FileOperation<'a> {
    /// An index into [`Transaction::targets`].
    pub(super) target: usize,
    /// The index of the previous change to the same file.
    follows: Option<usize>,
    pub(super) temporary: PathBuf,
    /// `None` for a deletion.
    pub(super) after: Option<FileVersion<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct FileVersion<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) permissions: Permissions,
}

#[derive(Clone, Copy)]
pub(super) enum Permissions {
    /// The mode and owner of the file that is replaced.
    Exactly(Access),
    /// The defaults for a new file.
    New(NewFile),
}

impl<'a> Transaction<'a> {
    pub(super) fn new(snapshot: &Snapshot, steps: &'a [Step]) -> Result<Self, Error> {
        let mut transaction = Self::default();
        for step in steps {
            match step {
                Step::Write { path, bytes, executable, mode } => {
                    if bytes.len() > MAX_FILE_BYTES {
                        let cause = format!("this file would be larger than the limit of {MAX_FILE_MIB} MiB");
                        return Err(Error::new(ErrorKind::Request, cause)
                            .in_file(path)
                            .with_hint("make the set smaller"));
                    }
                    let is_blocked = matches!(snapshot.read(path), FileState::Unusable(_));
                    let target = if is_blocked && makes_room(steps, path, snapshot) {
                        transaction.make_room(snapshot, path, steps)?
                    } else {
                        transaction.target(snapshot, path)?
                    };
                    transaction.create_parents(snapshot, target);
                    let permissions = match (&transaction.targets[target].original, *mode) {
                        (Some((_, access)), _) => {
                            let access = executable.map_or(*access, |wanted| access.with_executable(wanted));
                            Permissions::Exactly(mode.map_or(access, |mode| access.no_more_open_than(mode)))
                        }
                        (None, Some(mode)) if *executable == Some(true) => {
                            Permissions::New(NewFile::WithMode(mode | 0o100))
                        }
                        (None, Some(mode)) => Permissions::New(NewFile::WithMode(mode)),
                        (None, None) => Permissions::New(NewFile::Shared { executable: *executable == Some(true) }),
                    };
                    transaction.change(target, Some(FileVersion { bytes, permissions }));
                }
                Step::Delete { path } => transaction.delete(snapshot, path)?,
                Step::RemoveFolder { path } => {
                    let parent_and_name = path.parent().zip(path.file_name());
                    transaction
                        .removed_folders
                        .extend(parent_and_name.map(|(parent, name)| snapshot.resolve(parent).join(name)));
                }
            }
        }
        Ok(transaction)
    }

    /// The index of the target for this path, which is added if it is new.
    fn target(&mut self, snapshot: &Snapshot, requested: &'a Path) -> Result<usize, Error> {
        let path = snapshot.resolve(requested);
        let refuse =
            |cause: &str| Error::new(ErrorKind::Io, format!("cannot change this file: {cause}")).in_file(requested);
        if let Some(known) = self.target_indexes.get(path.as_os_str()) {
            return Ok(*known);
        }
        let original = match snapshot.cached(requested) {
            CachedFile::Absent => None,
            CachedFile::File(file, access) if file.writable => Some((file.bytes, access)),
            CachedFile::File(..) => return Err(refuse("it is read-only").with_hint("make it and its folder writable")),
            CachedFile::Unusable(cause) => return Err(refuse(&cause).with_hint("move it out of the way")),
        };
        Ok(self.add_target(TargetFile { requested, path, original, changes_kind: false, last_change: None }))
    }

    fn add_target(&mut self, target: TargetFile<'a>) -> usize {
        self.target_indexes.entry(target.path.clone().into()).or_insert(self.targets.len());
        self.targets.push(target);
        self.targets.len() - 1
    }

    /// Deletes the file, unless [`Self::make_room`] has done so already.
    fn delete(&mut self, snapshot: &Snapshot, path: &'a Path) -> Result<(), Error> {
        let target = self.target(snapshot, path)?;
        if self.targets[target].last_change.is_none_or(|last| self.changes[last].after.is_some()) {
            self.change(target, None);
        }
        Ok(())
    }

    /// Adds a target that takes the place of a folder, or whose folder takes the place of a file. The deletions among
    /// `steps` that are in its way come first.
    fn make_room(&mut self, snapshot: &Snapshot, requested: &'a Path, steps: &'a [Step]) -> Result<usize, Error> {
        for step in steps {
            if let Step::Delete { path } = step
                && (path.starts_with(requested) || requested.starts_with(path))
            {
                self.delete(snapshot, path)?;
                self.targets
                    .iter_mut()
                    .filter(|target| target.requested == path)
                    .for_each(|target| target.changes_kind = true);
            }
        }
        let path = snapshot.resolve(requested);
        Ok(self.add_target(TargetFile { requested, path, original: None, changes_kind: true, last_change: None }))
    }

    fn create_parents(&mut self, snapshot: &Snapshot, target: usize) {
        let TargetFile { path, original: None, .. } = &self.targets[target] else { return };
        let is_new =
            |folder: &&Path| snapshot.probe(folder) != Probe::Folder && self.known_folders.insert(folder.to_path_buf());
        let missing: Vec<_> = path.ancestors().skip(1).take_while(is_new).map(Path::to_owned).collect();
        self.created_folders.extend(missing.into_iter().rev());
    }

    fn change(&mut self, target: usize, after: Option<FileVersion<'a>>) {
        let index = self.changes.len();
        let TargetFile { path, changes_kind, last_change, .. } = &mut self.targets[target];
        // Shortened so that the temporary name stays within the system's limit.
        let name: String = path.file_name().unwrap_or_default().to_string_lossy().chars().take(48).collect();
        let name = format!(".{name}.hookset-{}-{index}", std::process::id());
        // A folder that takes the place of a file does not exist yet when the temporary files are written.
        let file_above = path.ancestors().skip(1).find(|above| *changes_kind && above.is_file());
        let temporary = file_above.unwrap_or(path).with_file_name(name);
        self.changes.push(FileOperation { target, follows: last_change.replace(index), temporary, after });
    }

    /// The version that the change replaces, or `None` if it creates the file.
    pub(super) fn before(&self, change: &FileOperation) -> Option<FileVersion<'_>> {
        match change.follows {
            Some(earlier) => self.changes[earlier].after,
            None => {
                let (bytes, access) = self.targets[change.target].original.as_ref()?;
                Some(FileVersion { bytes, permissions: Permissions::Exactly(*access) })
            }
        }
    }

    pub(super) fn backup(&self, label: &Label, history: &History) -> Result<(BackupHeader, BackupBody<'_>), Error> {
        let id = history.next_id();
        let before = if label.role == Role::Install { None } else { history.installation(&label.key)? };
        let mut body = BackupBody::default();
        let mut files = Vec::new();
        for TargetFile { path, original, .. } in &self.targets {
            let content =
                original.as_ref().map(|(bytes, access)| SavedContent { bytes: body.add(bytes), mode: access.mode() });
            files.push(backup::SavedFile { path: StoredPath::new(path), content, edited_between: false });
        }
        let mut changes = Vec::new();
        for FileOperation { target, temporary, after, .. } in &self.changes {
            let original = self.targets[*target].original.as_ref().map_or(&[][..], |(bytes, _)| bytes);
            let written = after.map(|version| body.add_difference(original, version.bytes));
            changes.push(backup::SavedChange { file: *target, temporary: StoredPath::new(temporary), written });
        }
        let header = BackupHeader {
            format: backup::FORMAT,
            id,
            time: label.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            action: label.action.clone(),
            set: label.set.clone(),
            key: label.key.clone(),
            restore: matches!(label.role, Role::Restore { .. }),
            installation_before: before,
            installation_after: match label.role {
                Role::Install => Some(id),
                Role::Change => before,
                Role::Uninstall => None,
                Role::Restore { installation } => installation,
            },
            files,
            changes,
            created_folders: self.created_folders.iter().map(|folder| StoredPath::new(folder)).collect(),
            removed_folders: self.removed_folders.iter().map(|folder| StoredPath::new(folder)).collect(),
            merged_through: None,
            ownership: Some(label.ownership.clone()),
            project_id: project_of(&label.key).and_then(folder_id),
            length: body.length(),
        };
        Ok((header, body))
    }
}
