//! Which files hold an agent's hooks, and where in those files.
//!
//! Paths are relative to a scope's *root*: the project in project and local scope, and the agent's own folder, such as
//! `~/.claude`, in global scope.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::SlashCommands;
use super::generate::Generate;
use crate::edit::{PathStep, Syntax};
use crate::env::Env;
use crate::files::{Probe, Source};
use crate::model::Scope;

pub(crate) struct FileRules {
    /// Returns the root of the global scope. It honours the variables with which users move the agent's folder.
    pub folder: fn(&Env) -> PathBuf,
    /// The agent's executables. The agent counts as installed if one of them is on `PATH`.
    pub programs: &'static [&'static str],
    /// Files or folders that show that the agent is in use. An empty path is the scope's root itself.
    pub markers: &'static [(Scope, &'static str)],
    /// Every location in which hooks for this agent are found. hookset prefers earlier ones for new hooks.
    pub locations: &'static [LocationSpec],
    /// Whether new hooks go into a file that exists, even if it has no hooks and an earlier location could be created.
    pub prefers_existing_file: bool,
    /// Makes the whole files that a set needs besides its entries, or instead of them.
    pub generate: Option<Generate>,
    /// For an agent whose hooks are scripts ([`Layout::Files`](super::Layout::Files)): each file extension that it
    /// accepts, and the program that it runs such a script with.
    pub interpreters: &'static [(&'static str, &'static str)],
    /// `None` if the agent has no user-defined slash commands.
    pub slash_commands: Option<SlashCommands>,
    /// The Markdown files, such as skills, whose front matter may hold hooks. hookset only reads them.
    pub front_matter: &'static [LocationSpec],
}

impl FileRules {
    pub(super) const BASE: Self = Self {
        folder: |env| env.home().to_owned(),
        programs: &[],
        markers: &[],
        locations: &[],
        prefers_existing_file: false,
        generate: None,
        interpreters: &[],
        slash_commands: None,
        front_matter: &[],
    };
}

/// A pattern for a file, and for the object or list in it that holds hooks. `{set}` stands for a set's name.
#[derive(Debug)]
pub(crate) struct LocationSpec {
    pub scopes: &'static [Scope],
    /// The path from the scope's root. One component may hold a `*`.
    pub file: &'static str,
    /// The keys that lead from the top of the file to the hooks. The last may be `*`, for every key.
    pub keys: &'static [&'static str],
    pub usage: LocationUse,
    pub hidden: Hidden,
    /// Whether the agent reads this file with a tolerant parser, so that
    /// [`LoadRules::rejects`](super::LoadRules::rejects) does not apply.
    pub is_lenient: bool,
    /// Whether [`LoadRules::validate`](super::LoadRules::validate) applies. It does not to a plugin or a skill, which
    /// the agent loads by other rules than its settings.
    pub is_validated: bool,
    /// Whether the agent also reads such files in the subfolders of the folder that has the `*`.
    pub has_subfolders: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LocationUse {
    /// The agent loads hooks from here, and hookset may add some.
    Writable,
    /// The agent loads hooks from here, but hookset never adds any.
    ReadOnly,
    /// People and installers put hooks here by mistake. The agent does not load them.
    Ignored,
}

/// When another file takes precedence, so that the agent skips the hooks in a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hidden {
    Never,
    /// The agent skips the whole location if this file exists.
    ByFile(&'static str),
    /// The agent skips the hooks of each event that an earlier location has a key for.
    PerEvent,
}

pub(super) const PROJECT: &[Scope] = &[Scope::Project];
pub(super) const LOCAL: &[Scope] = &[Scope::Local];
pub(super) const GLOBAL: &[Scope] = &[Scope::Global];

pub(super) const fn writable(
    scopes: &'static [Scope],
    file: &'static str,
    keys: &'static [&'static str],
) -> LocationSpec {
    LocationSpec {
        scopes,
        file,
        keys,
        usage: LocationUse::Writable,
        hidden: Hidden::Never,
        is_lenient: false,
        is_validated: true,
        has_subfolders: false,
    }
}

pub(super) const fn read_only(
    scopes: &'static [Scope],
    file: &'static str,
    keys: &'static [&'static str],
) -> LocationSpec {
    LocationSpec { usage: LocationUse::ReadOnly, ..writable(scopes, file, keys) }
}

pub(super) const fn ignored(
    scopes: &'static [Scope],
    file: &'static str,
    keys: &'static [&'static str],
) -> LocationSpec {
    LocationSpec { usage: LocationUse::Ignored, ..writable(scopes, file, keys) }
}

impl LocationSpec {
    pub(super) const fn hidden(self, hidden: Hidden) -> Self {
        Self { hidden, ..self }
    }

    pub(super) const fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    pub(super) const fn with_subfolders(self) -> Self {
        Self { has_subfolders: true, ..self }
    }

    pub(super) const fn unvalidated(self) -> Self {
        Self { is_validated: false, ..self }
    }

    /// Whether each set has a file or a key of its own here.
    pub(crate) fn is_per_set(&self) -> bool {
        self.file.contains("{set}") || self.keys.contains(&"{set}")
    }

    /// Whether the pattern has a `*`, and so covers files or keys that belong to other sets and tools.
    pub(crate) fn is_wild(&self) -> bool {
        self.file.contains('*') || self.keys.contains(&"*")
    }

    pub(crate) fn syntax(&self) -> Syntax {
        if self.file.ends_with(".toml") { Syntax::Toml } else { Syntax::Json }
    }

    /// The paths that the pattern stands for, relative to `root`. A `*` is matched against the folder's listing.
    pub(super) fn expand_file(&self, root: &Path, set: &str, source: &dyn Source) -> Vec<String> {
        let file = self.file.replace("{set}", set);
        let Some((before, after)) = file.split_once('*') else { return vec![file] };
        // The pattern is `<folder><prefix>*<suffix><rest>`, where `prefix*suffix` is one component.
        let (folder, prefix) = before.split_at(before.rfind('/').map_or(0, |slash| slash + 1));
        let (suffix, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        let (mut files, mut folders, mut visited) = (Vec::new(), vec![folder.to_owned()], HashSet::new());
        while let Some(folder) = folders.pop() {
            let path = root.join(&folder);
            // A link could lead in a circle.
            if self.has_subfolders && !visited.insert(source.resolve(&path)) {
                continue;
            }
            for name in source.list(&path) {
                if name.strip_prefix(prefix).is_some_and(|name| name.ends_with(suffix)) {
                    files.push(format!("{folder}{name}{rest}"));
                } else if self.has_subfolders
                    && !name.starts_with('.')
                    && source.probe(&path.join(&name)) == Probe::Folder
                {
                    folders.push(format!("{folder}{name}/"));
                }
            }
        }
        files
    }
}

/// A [`LocationSpec`] resolved to one file, which may not exist yet.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub spec: &'static LocationSpec,
    /// The path from the scope's root. Records store this form.
    pub file: String,
    /// The absolute path.
    pub path: PathBuf,
    /// The keys that lead to the hooks, with `{set}` filled in.
    pub keys: Vec<String>,
}

impl Location {
    /// The keys that lead to the hooks, as a path for the editor.
    pub(crate) fn steps(&self) -> Vec<PathStep> {
        self.keys.iter().cloned().map(PathStep::Key).collect()
    }
}
