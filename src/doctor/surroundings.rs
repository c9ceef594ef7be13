//! The folder and the variables with which an agent starts one hook.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::handlers::value_meaning;
use super::shell_text::{Part, Word};
use crate::edit::Node;
use crate::files::{FileState, with_slashes};
use crate::harness::{Harness, KeyMeaning, PluginRules, Spec};
use crate::inventory::{HookSource, Origin, SetCommand, read_document};
use crate::model::Scope;
use crate::protocol::{HookFolders, Variable};
use crate::shell;

/// What a variable holds when the hook runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    Project,
    PluginRoot(&'a Path),
    WorkingFolder,
    /// A variable of this process, which the agent is likely to inherit too.
    Inherited(&'a str),
    /// It is set, but its value is not known here.
    Unknown,
    Unset,
}

/// A word after expansion.
pub(super) struct Expanded {
    pub text: String,
    /// Whether it would be different in another project.
    pub is_from_project: bool,
}

/// For each agent, the names under the top-level `env` of its settings. They are read when they are first needed.
pub(super) type SettingsVariables = RefCell<HashMap<Harness, HashSet<String>>>;

pub(super) struct Surroundings<'a> {
    settings_variables: &'a SettingsVariables,
    pub source: &'a HookSource<'a>,
    /// The agent whose variables the command gets. For a portable hook, it is the one that the hook is written for.
    pub spec: &'static Spec,
    pub config_path: &'a Path,
    pub set: Option<&'a SetCommand<'a>>,
    /// The working directory. `None` if it is not known.
    pub folder: Option<PathBuf>,
    /// The variables that the handler or the command itself sets.
    pub assigned: HashSet<String>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(
        source: &'a HookSource<'a>,
        config_path: &'a Path,
        handler: Node,
        set: Option<&'a SetCommand<'a>>,
        settings_variables: &'a SettingsVariables,
    ) -> Self {
        let (workspace, spec) = (source.workspace, set.and_then(|set| set.speaks).unwrap_or(source.harness).spec());
        let project = workspace.project.as_path();
        let own = |meanings| value_meaning(source.harness.spec(), handler, meanings);
        let folder = match source.origin.plugin() {
            Some(plugin) if spec.loading.plugins.is_some_and(|rules| rules.starts_in_own_folder) => {
                plugin.folder.clone()
            }
            _ if spec.import.starts_beside_file && set.is_none() => config_path.parent().unwrap_or(project).to_owned(),
            _ => (spec.codec.working_directory)(&HookFolders {
                scope: source.scope,
                project,
                session: project,
                env: workspace.env,
            }),
        };
        let folder = match own(&[KeyMeaning::Folder]).and_then(Node::as_str) {
            Some(chosen) if chosen.contains(['$', '~']) => None,
            Some(chosen) => Some(folder.join(&*chosen)),
            // Agents differ in where they start a managed hook.
            None => Some(folder).filter(|_| !matches!(source.origin, Origin::Managed)),
        };
        let variables = own(&[KeyMeaning::Variables, KeyMeaning::ExpandedVariables]);
        let assigned = variables.into_iter().flat_map(Node::members).map(|(name, _)| name.into_owned()).collect();
        Self { settings_variables, source, spec, config_path, set, folder, assigned }
    }

    pub(super) fn project(&self) -> &'a Path {
        &self.source.workspace.project
    }

    /// Whether the hook runs in this project alone. If not, a file that this project lacks may be in another.
    pub(super) fn is_for_this_project(&self) -> bool {
        self.source.scope != Scope::Global && self.source.origin.plugin().is_none()
    }

    /// The folder of the plugin that holds the hook, and the variable for it.
    pub(super) fn plugin_root(&self) -> Option<(&'a Path, &'static str)> {
        if let Some(plugin) = self.source.origin.plugin() {
            return Some((&plugin.folder, self.spec.loading.plugins?.root_variables.first()?));
        }
        // Some agents keep all hooks in plugins, which the inventory then treats as settings.
        let is_plugin = |folder: &&Path| folder.parent().is_some_and(|parent| parent.ends_with("plugins"));
        let variable = self.spec.import.plugin_root?;
        Some((self.config_path.ancestors().skip(1).find(is_plugin)?, variable))
    }

    pub(super) fn value_of(&self, name: &str) -> Value<'a> {
        let rules = self.source.origin.plugin().and(self.spec.loading.plugins);
        let is_listed = |list: fn(&PluginRules) -> &[&str]| rules.is_some_and(|rules| list(rules).contains(&name));
        if self.assigned.contains(name) {
            return Value::Unknown;
        }
        if let Some((folder, _)) =
            self.plugin_root().filter(|(_, own)| *own == name || is_listed(|rules| rules.root_variables))
        {
            return Value::PluginRoot(folder);
        }
        let variables = self.spec.codec.variables;
        match variables.iter().find(|(own, _)| *own == name) {
            Some((_, Variable::Project)) => Value::Project,
            Some(_) => Value::Unknown,
            None if name == "PWD" => Value::WorkingFolder,
            None if is_listed(|rules| rules.other_variables) || self.spec.import.lost_variables.contains(&name) => {
                Value::Unknown
            }
            None if variables.iter().any(|(_, kind)| matches!(kind, Variable::EveryScalar))
                && !name.contains(char::is_uppercase) =>
            {
                Value::Unknown
            }
            // This process has an agent's variables if an agent started it, and that says nothing about the hook.
            None if is_project_variable(name) || is_plugin_variable(name) => Value::Unset,
            None => self
                .source
                .workspace
                .env
                .var(name)
                .map_or(Value::Unset, |value| value.to_str().map_or(Value::Unknown, Value::Inherited)),
        }
    }

    pub(super) fn is_set_in_settings(&self, name: &str) -> bool {
        let HookSource { workspace, harness, .. } = *self.source;
        let read = || {
            let mut names = HashSet::new();
            for scope in workspace.scopes() {
                for location in harness.spec().locations(scope, None, &workspace.root(harness, scope), workspace.source)
                {
                    let state = workspace.read(scope, &location.path);
                    // Most files do not have the key, and searching for it is much faster than parsing.
                    if matches!(&state, FileState::File(file) if memchr::memmem::find(&file.bytes, b"\"env\"").is_some())
                        && let Some(document) = read_document(&state, &location.file)
                        && let Some(variables) = document.root().and_then(|root| root.get("env"))
                    {
                        names.extend(variables.members().map(|(name, _)| name.into_owned()));
                    }
                }
            }
            names
        };
        self.settings_variables.borrow_mut().entry(harness).or_insert_with(read).contains(name)
    }

    /// `None` if only the shell could tell.
    pub(super) fn expand(&self, word: &Word) -> Option<Expanded> {
        let (mut text, mut is_from_project) = (String::new(), false);
        for part in &word.parts {
            let path = match part {
                Part::Text(part) => {
                    is_from_project |= self.set.is_some() && part.contains("{{project}}");
                    match self.set {
                        Some(set) => text += &set.paths.fill(part),
                        None => text += part,
                    }
                    continue;
                }
                Part::Home => self.source.workspace.env.home(),
                Part::GitRoot => self.source.workspace.git_root()?,
                Part::Variable(variable) => match self.value_of(&variable.name) {
                    Value::Project => self.project(),
                    Value::PluginRoot(folder) => folder,
                    Value::WorkingFolder => self.folder.as_deref()?,
                    Value::Inherited(value) => Path::new(value),
                    Value::Unknown | Value::Unset => return None,
                },
                Part::Unknown => return None,
            };
            is_from_project |=
                *part == Part::GitRoot || (path == self.project() && *part != Part::Home && !self.is_inherited(part));
            text += path.to_str()?;
        }
        Some(Expanded { text, is_from_project })
    }

    fn is_inherited(&self, part: &Part) -> bool {
        matches!(part, Part::Variable(variable) if matches!(self.value_of(&variable.name), Value::Inherited(_)))
    }

    /// Whether the agent itself replaces this text, such as `$NAME`, by a quoted path.
    pub(super) fn is_replaced_by_agent(&self, text: &str) -> bool {
        self.spec.codec.expands.contains(&text)
    }

    /// Shell text for the project's folder, if the agent has a way to find it.
    pub(super) fn project_text(&self, is_in_quotes: bool) -> Option<String> {
        let quote = if is_in_quotes { "" } else { "\"" };
        match self.spec.codec.variables.iter().find(|(_, kind)| matches!(kind, Variable::Project)) {
            Some((name, _)) if self.is_replaced_by_agent(&format!("${name}")) => {
                Some(format!("{quote}${{{name}}}{quote}"))
            }
            Some((name, _)) => Some(format!("{quote}${name}{quote}")),
            None if self.folder.as_ref()?.starts_with(self.project()) => {
                Some(format!("{quote}$(git rev-parse --show-toplevel){quote}"))
            }
            None => None,
        }
    }

    /// Shell text for a file, which finds it from any working directory.
    pub(super) fn text_for(&self, path: &Path) -> Option<String> {
        let from =
            |start: Option<String>, folder: &Path| Some(format!("{}/{}", start?, shell::quote(&below(folder, path)?)));
        let in_plugin = self.plugin_root().and_then(|(folder, name)| from(Some(format!("\"${{{name}}}\"")), folder));
        let in_project = || from(self.project_text(false).filter(|_| self.is_for_this_project()), self.project());
        let in_home = || from(Some("~".to_owned()), self.source.workspace.env.home());
        in_plugin.or_else(in_project).or_else(in_home).or_else(|| path.to_str().map(shell::quote))
    }

    /// Like [`Self::text_for`], for an argument that no shell reads.
    pub(super) fn argument_for(&self, path: &Path) -> Option<String> {
        let project = self.spec.codec.variables.iter().find(|(_, kind)| matches!(kind, Variable::Project));
        let project = project.filter(|_| self.is_for_this_project()).map(|(name, _)| (self.project(), *name));
        let expands = self.spec.import.keys.iter().any(|(_, meaning)| *meaning == KeyMeaning::ExpandedArguments);
        let from_variable = |(folder, name): (&Path, &str)| Some(format!("${{{name}}}/{}", below(folder, path)?));
        self.plugin_root()
            .or(project)
            .filter(|_| expands)
            .and_then(from_variable)
            .or_else(|| path.to_str().map(str::to_owned))
    }
}

/// The rest of a path after `folder`.
fn below(folder: &Path, path: &Path) -> Option<String> {
    path.strip_prefix(folder).ok().filter(|rest| rest.to_str().is_some()).map(with_slashes)
}

/// Whether some agent sets a variable of this name to the project's folder.
pub(super) fn is_project_variable(name: &str) -> bool {
    project_variables().any(|known| known == name)
}

pub(super) fn project_variables() -> impl Iterator<Item = &'static str> {
    let all = Harness::all().iter().flat_map(|harness| harness.spec().codec.variables);
    all.filter(|(_, kind)| matches!(kind, Variable::Project)).map(|(name, _)| *name)
}

/// Whether some agent sets a variable of this name to a plugin's folder.
pub(super) fn is_plugin_variable(name: &str) -> bool {
    Harness::all()
        .iter()
        .filter_map(|harness| harness.spec().loading.plugins)
        .any(|rules| rules.root_variables.contains(&name))
}
