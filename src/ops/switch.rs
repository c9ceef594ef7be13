//! `enable` and `disable`: of a set or one of its hooks, for everyone or for this user in this checkout.

use super::verb::Verb;
use super::{Installer, Which};
use crate::error::{Error, ErrorKind, unknown};
use crate::files::{PRIVATE, Probe, Step};
use crate::inventory::Workspace;
use crate::inventory::personal::PersonalSwitches;
use crate::manifest::{Hook, Set};
use crate::model::{Name, Scope};
use crate::plan::{Plan, Preview};
use crate::record::{Install, Record};
use crate::report::{Code, Level, Note, Outcome, Report, Row};

impl Installer {
    /// Makes [`Installer::disable`] and [`Installer::enable`] switch a project's portable hooks for this user in this
    /// checkout alone. The switch is kept in the state folder, and no file of the project changes.
    #[must_use]
    pub fn for_me(self, for_me: bool) -> Self {
        Self { for_me, ..self }
    }

    /// Puts a disabled set's entries back. Given `SET/HOOK`, it switches that hook on again.
    pub fn enable(&self, name: &str) -> Result<Report, Error> {
        self.switch(name, true)
    }

    /// Takes a set's entries out, and keeps its record. Given `SET/HOOK`, it switches only that hook off.
    pub fn disable(&self, name: &str) -> Result<Report, Error> {
        self.switch(name, false)
    }

    fn switch(&self, target: &str, is_on: bool) -> Result<Report, Error> {
        let (name, hook) = target.split_once('/').map_or((target, None), |(set, hook)| (set, Some(hook)));
        let name = Which::from(name).one_name()?;
        self.transact(|workspace| {
            let is_project_set = self.for_me && self.scope.is_none() && workspace.has_record(Scope::Project, &name);
            let scope = if is_project_set { Some(Scope::Project) } else { self.only_scope(workspace, &name)? };
            let record = scope.map(|scope| workspace.record(scope, &name)).transpose()?.flatten();
            let Some((scope, record)) = scope.zip(record) else {
                return Err(self.not_installed_here(workspace, &name));
            };
            let hook = hook.map(|id| find_hook(&record.set, id)).transpose()?;
            let plan = match hook {
                _ if self.for_me => self.switch_for_me(workspace, scope, &record, hook, is_on)?,
                Some(hook) => self.switch_hook(workspace, scope, &record, hook, is_on)?,
                None => {
                    self.prepare(workspace, if is_on { Verb::Enable } else { Verb::Disable }, scope, &name, None)?
                }
            };
            if !self.for_me && !plan.rows.iter().any(|row| row.harness.is_some() && !row.has(Code::InstalledElsewhere))
            {
                return Err(self.not_installed_here(workspace, &name));
            }
            Ok(self.labelled(plan, if is_on { "enable" } else { "disable" }, workspace, scope, &name))
        })
    }

    pub(super) fn not_installed_here(&self, workspace: &Workspace, name: &Name) -> Error {
        let row = self.not_installed(workspace, name);
        let elsewhere = row.notes.first().map(|note| format!("; {}", note.message())).unwrap_or_default();
        let hint = row.notes.first().and_then(Note::remedy).unwrap_or("`hookset status` lists the installed sets");
        Error::new(ErrorKind::Request, format!("`{name}` is not installed here{elsewhere}")).with_hint(hint)
    }

    /// Notes the switch in the record, and makes the agents' files agree with that.
    fn switch_hook(
        &self,
        workspace: &Workspace,
        scope: Scope,
        record: &Record,
        hook: &Hook,
        is_on: bool,
    ) -> Result<Plan, Error> {
        let is_chosen = |install: &&mut Install| {
            workspace.is_in_use(install, scope)
                && self.harnesses.as_ref().is_none_or(|only| only.contains(&install.harness))
        };
        let (mut switched, mut in_agents) = (record.clone(), Vec::new());
        for Install { harness, disabled_hooks, .. } in switched.installs.iter_mut().filter(is_chosen) {
            let is_changed =
                if is_on { disabled_hooks.remove(&hook.id) } else { disabled_hooks.insert(hook.id.clone()) };
            if is_changed {
                in_agents.push(*harness);
            }
        }
        let mut plan = self.prepare_with_record(workspace, Verb::Repair, scope, &switched, None)?;

        let preview = Preview::new(workspace.source, &plan.steps);
        let afterwards = workspace.reading_from(&preview).record(scope, &record.set.name)?;
        for row in plan.rows.iter_mut().filter(|row| row.outcome != Outcome::NeedsHand) {
            let Some(harness) = row.harness else { continue };
            let installs = afterwards.iter().flat_map(|record| &record.installs);
            let mut in_use =
                installs.filter(|install| install.harness == harness && workspace.is_in_use(install, scope));
            // An entry that was edited by hand is not removed without `force`.
            if !is_on && in_use.any(|install| install.entries.iter().any(|entry| entry.hook == *hook.id)) {
                row.outcome = Outcome::NeedsHand;
            } else if in_agents.contains(&harness) && matches!(row.outcome, Outcome::Updated | Outcome::Unchanged) {
                row.outcome = if is_on { Outcome::Enabled } else { Outcome::Disabled };
                if !is_on && row.files.is_empty() && scope == Scope::Project && record.set.is_portable_in(hook, harness)
                {
                    let message = format!("a teammate who has hookset 0.1.0 still runs hook `{}`", hook.id);
                    row.notes.push(Note::new(Code::HookChanged, message).with_remedy("ask them to upgrade"));
                }
            }
        }
        Ok(plan)
    }

    fn switch_for_me(
        &self,
        workspace: &Workspace,
        scope: Scope,
        record: &Record,
        hook: Option<&Hook>,
        is_on: bool,
    ) -> Result<Plan, Error> {
        let set = &record.set;
        let target = hook.map_or_else(|| set.name.to_string(), |hook| format!("{}/{}", set.name, hook.id));
        let for_everyone =
            format!("run `hookset {} {target} --scope {scope}`", if is_on { "enable" } else { "disable" });
        let refuse = |cause: String, hint: String| Err(Error::new(ErrorKind::Request, cause).with_hint(hint));
        let chosen = set.hooks.iter().filter(|other| hook.is_none_or(|hook| hook.id == other.id));
        let agents_of = |hook: &'_ Hook, is_portable: bool| -> Vec<_> {
            let agents =
                record.installs.iter().map(|install| install.harness).filter(|agent| hook.is_meant_for(*agent));
            agents.filter(|agent| set.is_portable_in(hook, *agent) == is_portable).map(|agent| agent.name()).collect()
        };
        if scope != Scope::Project {
            return refuse(format!("`{}` is in {scope} scope, which only you have", set.name), for_everyone);
        } else if self.harnesses.is_some() {
            return refuse("a personal switch applies to every agent".to_owned(), "leave out `--harness`".to_owned());
        } else if !is_on && chosen.clone().all(|hook| agents_of(hook, true).is_empty()) {
            let cause =
                format!("`{target}` has no portable hook, and agents start a native one without asking hookset");
            return refuse(cause, format!("{for_everyone} to switch it off for everyone"));
        }

        let path = PersonalSwitches::path(
            workspace.env,
            workspace.source,
            &workspace.project,
            &set.name,
            hook.map(|hook| &*hook.id),
        );
        let mut row = Row { path: Some(path.clone()), ..Row::new(&set.name, Some(scope), None, Outcome::Unchanged) };
        let mut steps = Vec::new();
        let note = match (is_on, workspace.source.probe(&path) != Probe::Absent) {
            (true, true) => {
                (row.outcome, row.files) = (Outcome::Enabled, vec![path.clone()]);
                steps.push(Step::Delete { path });
                format!("`{target}` is no longer disabled for you")
            }
            (true, false) => format!("`{target}` was not disabled for you"),
            (false, true) => format!("`{target}` is already disabled for you in this checkout"),
            (false, false) => {
                (row.outcome, row.files) = (Outcome::Disabled, vec![path.clone()]);
                // Only the file's presence counts. Its text tells a reader which checkout it is for.
                let bytes = format!("{}\n", workspace.project.display()).into_bytes().into();
                steps.push(Step::Write { path, bytes, executable: None, mode: Some(PRIVATE) });
                format!("`{target}` is disabled for you in this checkout, and no file of the project has changed")
            }
        };
        row.notes.push(Note::new(Code::Disabled, note).at_level(Level::Info));
        for hook in chosen.filter(|hook| !is_on && !agents_of(hook, false).is_empty()) {
            let agents = agents_of(hook, false).join(", ");
            row.notes.push(Note::new(
                Code::HookSkipped,
                format!("hook `{}` is native in {agents}, so it still runs there", hook.id),
            ));
        }
        Ok(Plan { rows: vec![row], steps, keeps_record: true, ..Plan::default() })
    }
}

/// The steps that remove this user's switches for a project set, so that they do not apply to a later install.
pub(super) fn remove_personal_switches(workspace: &Workspace, set: &str) -> Vec<Step> {
    let switches = PersonalSwitches::read(workspace.env, workspace.source, &workspace.project, set);
    let targets = switches.hooks.iter().map(|hook| Some(hook.as_str())).chain(switches.is_set_off.then_some(None));
    let path = |hook| PersonalSwitches::path(workspace.env, workspace.source, &workspace.project, set, hook);
    targets.map(|hook| Step::Delete { path: path(hook) }).collect()
}

fn find_hook<'s>(set: &'s Set, id: &str) -> Result<&'s Hook, Error> {
    set.hooks.iter().find(|hook| *hook.id == *id).ok_or_else(|| {
        Error::new(ErrorKind::Request, unknown("hook", id, set.hooks.iter().map(|hook| &*hook.id)))
            .with_hint(format!("write it as {}/HOOK, with the hook's `id`", set.name))
    })
}
