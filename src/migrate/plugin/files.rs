//! Lists the files in a plugin's folder that may be copied, within limits on their number and size.

use std::path::PathBuf;

use super::folder::{PluginFolder, invalid};
use crate::error::Error;
use crate::files::{FileState, Probe};
use crate::harness::Harness;
use crate::model::{RelativePath, Scope};

/// The most files and folders that one listing looks at.
const MOST_FILES: usize = 10_000;
const MOST_MIB: usize = 100;
const DEEPEST: usize = 64;

/// Names that git, hookset or a system keeps for itself. No plugin needs them to run.
const UNNEEDED: &[&str] = &[".git", ".gitattributes", ".gitignore", ".hookset", ".DS_Store", "__pycache__"];
/// Names of files that usually hold passwords or tokens.
const PRIVATE: &[&str] = &[".env", ".envrc", ".netrc", ".npmrc", ".pypirc"];

/// The files below one folder of a plugin. All paths start at the plugin's folder.
#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<String>,
    /// The same files as a manifest's `files`, in which a folder stands for all that it holds.
    pub entries: Vec<String>,
    /// What is not copied although the plugin might use it, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
    looked_at: usize,
}

impl Listing {
    /// The files in `folder`, which is empty for the whole plugin.
    pub(super) fn of(plugin: &PluginFolder, folder: &str) -> Result<Self, Error> {
        Self::without(plugin, folder, &[])
    }

    /// The files that the plugin's commands may need. `commands` is the text of those.
    ///
    /// A plugin's repository may be a project too, and the agents' folders in it are then no part of the plugin.
    pub(super) fn to_ship(plugin: &PluginFolder, commands: &str) -> Result<Self, Error> {
        let locations = Harness::all().iter().flat_map(|agent| agent.spec().writable_locations(Scope::Project));
        let folders = locations.filter_map(|location| location.file.split('/').next());
        let unused = folders.filter(|name| name.starts_with('.') && !commands.contains(&format!("/{name}/")));
        // The output of `import` may be going to this file.
        let unused: Vec<_> = unused.chain(["hookset.toml"]).collect();
        let listing = Self::without(plugin, "", &unused)?;
        check_size(plugin, &listing.files)?;
        Ok(listing)
    }

    fn without(plugin: &PluginFolder, folder: &str, skipped: &[&str]) -> Result<Self, Error> {
        let mut listing = Self::default();
        match plugin.resolve(folder) {
            Some(real) => _ = listing.add_folder(plugin, folder, skipped, &mut vec![real])?,
            None => listing.left_out.push((folder.to_owned(), LEADS_OUT)),
        }
        Ok(listing)
    }

    /// Returns whether the folder's name in `files` would stand for exactly the files that were added.
    ///
    /// `open` has the real path of this folder and of those that lead to it.
    fn add_folder(
        &mut self,
        plugin: &PluginFolder,
        folder: &str,
        skipped: &[&str],
        open: &mut Vec<PathBuf>,
    ) -> Result<bool, Error> {
        let names = plugin.source.list(&plugin.path.join(folder));
        self.looked_at += names.len();
        if self.looked_at > MOST_FILES || open.len() > DEEPEST {
            let limit = if open.len() > DEEPEST {
                format!("{DEEPEST} levels of folders")
            } else {
                format!("{MOST_FILES} files")
            };
            return Err(over_limit(plugin, &limit));
        }
        let mut is_plain = true;
        for name in names {
            let path = if folder.is_empty() { name.clone() } else { format!("{folder}/{name}") };
            is_plain &= !name.starts_with('.');
            if UNNEEDED.contains(&&*name) || skipped.contains(&&*path) {
                continue;
            }
            match kind_of(plugin, &path, &name, open) {
                Ok(None) => {
                    self.entries.push(path.clone());
                    self.files.push(path);
                }
                Ok(Some(real)) => {
                    let start = self.entries.len();
                    open.push(real);
                    let is_whole = self.add_folder(plugin, &path, skipped, open)?;
                    open.pop();
                    if is_whole && self.entries.len() > start {
                        self.entries.splice(start.., [format!("{path}/")]);
                    }
                    is_plain &= is_whole;
                }
                Err(reason) => {
                    self.left_out.push((path, reason));
                    is_plain = false;
                }
            }
        }
        Ok(is_plain)
    }
}

const LEADS_OUT: &str = "it is a link that leads out of the plugin's folder";

/// The real path of a folder, or `None` for a file. An error is the reason why it is left out.
fn kind_of(plugin: &PluginFolder, path: &str, name: &str, open: &[PathBuf]) -> Result<Option<PathBuf>, &'static str> {
    path.parse::<RelativePath>().map_err(|_| "not every system allows its name")?;
    let real = plugin.resolve(path).ok_or(LEADS_OUT)?;
    if is_private(name) || real.file_name().is_some_and(|target| is_private(&target.to_string_lossy())) {
        return Err("a file of this name often holds secrets");
    }
    match plugin.source.probe(&plugin.path.join(path)) {
        Probe::File { .. } => Ok(None),
        Probe::Folder if open.iter().any(|above| above.starts_with(&real)) => {
            Err("it is a link to a folder that holds it")
        }
        Probe::Folder => Ok(Some(real)),
        Probe::Absent | Probe::Other => Err("it is a broken link, or not a regular file"),
    }
}

fn is_private(name: &str) -> bool {
    PRIVATE.contains(&name) || name.strip_prefix(".env.").is_some_and(|end| !["example", "sample"].contains(&end))
}

/// Reads the files, and stops at the first that cannot be read or that takes them past the limit.
pub(super) fn check_size(plugin: &PluginFolder, files: &[String]) -> Result<(), Error> {
    let mut bytes = 0;
    for path in files.iter().map(|file| plugin.path.join(file)) {
        match plugin.source.read(&path) {
            FileState::File(file) => bytes += file.bytes.len(),
            FileState::Unusable(cause) => return Err(invalid(cause, &path).with_hint(SHRINK)),
            FileState::Absent => {}
        }
        if bytes > MOST_MIB << 20 {
            return Err(over_limit(plugin, &format!("{MOST_MIB} MiB")));
        }
    }
    Ok(())
}

const SHRINK: &str = "delete from this copy of the plugin what it does not need to run, such as packages for its tests";

fn over_limit(plugin: &PluginFolder, limit: &str) -> Error {
    invalid(format!("the plugin is over the limit of {limit}"), &plugin.path).with_hint(SHRINK)
}

/// Whether any of the files has this text.
pub(super) fn any_contains(plugin: &PluginFolder, files: &[String], text: &str) -> bool {
    files.iter().any(|file| match plugin.source.read(&plugin.path.join(file)) {
        FileState::File(file) => memchr::memmem::find(&file.bytes, text.as_bytes()).is_some(),
        _ => false,
    })
}
