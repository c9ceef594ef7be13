//! Words the inventory's reasons why a hook does not run, where they lie outside the entry's own text.

use std::path::PathBuf;

use super::correction::{Correction, start_of};
use super::draft::Draft;
use super::scripts::{shell_argument, short_name};
use crate::edit::{Document, Kind};
use crate::inventory::{HookForm, HookSource, HookStatus, Obstacle, read_document};
use crate::report::FindingCode::{NotExecutable, NotRead, PendingApproval, Rejected, Shadowed, SwitchedOff};

/// The finding and the file that it is about. `None` for an obstacle that another check explains.
pub(super) fn explain(source: &HookSource, status: &HookStatus, obstacle: &Obstacle) -> Option<(PathBuf, Draft)> {
    let (workspace, spec) = (source.workspace, source.harness.spec());
    let offset = match status.form {
        HookForm::Entry { hook, .. } => start_of(hook.handler.node),
        HookForm::Script(_) => 0,
    };
    let draft = |code, remedy: &str| {
        Draft::new(code, offset, format!("this hook does not run: {}", obstacle.describe(spec)), remedy)
    };
    let draft = match obstacle {
        Obstacle::BehindLink => draft(NotRead, "replace the link by the file that it leads to"),
        Obstacle::BelowGitRoot => {
            draft(NotRead, &format!("move the file to the same place in {}", workspace.git_root()?.display()))
        }
        Obstacle::OtherCheckout { main_file } => draft(NotRead, &format!("add the hook to {}", main_file.display())),
        Obstacle::HiddenByOtherFile { .. } => {
            let home = &source.inventory.containers[source.inventory.home_for(status.event?.name)?].location;
            let draft = draft(Shadowed, &format!("move it to {}", short_name(workspace, &home.path)));
            draft.corrected(Correction::example(spec, home.spec, Some(status.event_key)))
        }
        Obstacle::ApprovalPending { step } => draft(PendingApproval, step),
        Obstacle::ApprovalDeclined { step } => draft(SwitchedOff, step).warning(),
        Obstacle::ScriptNotExecutable => {
            draft(NotExecutable, &format!("run `chmod +x {}`", shell_argument(workspace, &status.location.path)))
        }
        Obstacle::OffByOwnKey { key, offset } => {
            let correction = Correction::showing(&format!("\"{key}\": false"), &format!("\"{key}\": true"));
            let draft = draft(SwitchedOff, "switch it on if it should run")
                .corrected(correction.replacing(*offset..offset + "false".len(), "true"));
            Draft { offset: *offset, ..draft }.warning()
        }
        Obstacle::OffBySetting { key, path, offset } => {
            // The inventory also reports a named set's own `enabled` key as a setting.
            if status
                .obstacles
                .iter()
                .any(|other| matches!(other, Obstacle::OffByOwnKey { offset: own, .. } if own == offset))
            {
                return None;
            }
            let state = workspace.source.read(path);
            let draft = match read_document(&state, &path.to_string_lossy()) {
                Some(document) => switch(source, &document, key, *offset)?,
                // The file is YAML.
                None => Draft::new(SwitchedOff, *offset, obstacle.describe(spec), "change the setting"),
            };
            return Some((path.clone(), draft));
        }
        Obstacle::StartFails { path, offset, .. } => {
            return Some((
                path.clone(),
                Draft::new(Rejected, *offset, obstacle.describe(spec), "rewrite or remove that setting"),
            ));
        }
        _ => return None,
    };
    Some((status.location.path.clone(), draft))
}

fn switch(source: &HookSource, document: &Document, key: &str, offset: usize) -> Option<Draft> {
    let (value, title) = (document.value_at(offset)?, source.harness.title());
    Some(if value.kind() == Kind::Array {
        let message = format!("`{key}` lists hooks that {title} therefore does not run");
        Draft::at(SwitchedOff, value, message, "remove those that should run from the list")
    } else {
        let message = format!("`{key}` switches hooks off in {title}");
        Draft::at(SwitchedOff, value, message, "change the setting")
            .corrected(Correction::set(value, !value.as_bool()?))
    })
}
