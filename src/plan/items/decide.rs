//! Hands the resources of each file to the module of `resource` that knows their kind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::pairs::Pair;
use super::paths;
use super::wanted::Resource;
use crate::edit::Scaffold;
use crate::files::{FileState, PRIVATE, Step, with_slashes};
use crate::harness::Harness;
use crate::inventory::syntax_of;
use crate::model::Scope;
use crate::plan::harness::HarnessPlan;
use crate::plan::job::Job;
use crate::plan::preview::Preview;
use crate::record::{Install, Part};
use crate::report::{Code, Note};
use crate::resource::claim::Decision;
use crate::resource::member::{self, MemberFile};
use crate::resource::shared_file::SharedFile;
use crate::resource::{Changes, block, folder};

pub(super) struct Decided<'a> {
    pub pair: &'a Pair<'a>,
    pub decision: Decision,
    /// The files that the plan changes for this resource.
    pub files: Vec<PathBuf>,
}

/// A function that takes the contents of one variant of an enum.
macro_rules! variant {
    ($variant:path) => {
        |value| if let $variant(inner) = value { Some(inner) } else { None }
    };
}

/// Decides on each pair, and adds the writes to `changes`. A file that also gets hooks is still written once.
pub(super) fn decide<'a>(
    job: &Job,
    pairs: &'a [Pair<'a>],
    plans: &mut [HarnessPlan],
    changes: &mut Changes,
) -> Vec<Decided<'a>> {
    let (owner, mut decided, mut steps) = (job.owner(), Vec::new(), Vec::new());
    let mut shared_files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for pair in pairs {
        let (more_steps, decision) = if let Some(claim) = pair.claim(variant!(Resource::File), variant!(Part::File)) {
            folder::plan_file(&owner, &pair.path, &claim)
        } else if let Some(claim) = pair.claim(variant!(Resource::Folder), variant!(Part::Folder)) {
            folder::plan(&owner, &pair.path, &claim)
        } else {
            let key = (pair.address().is_none(), job.workspace.source.resolve(&pair.path));
            shared_files.entry(key).or_default().push(pair);
            continue;
        };
        decided.push(Decided { pair, decision, files: more_steps.iter().map(|step| step.path().to_owned()).collect() });
        steps.extend(more_steps);
    }
    for ((holds_blocks, _), pairs) in shared_files {
        let (step, decisions) =
            if holds_blocks { blocks(job, &pairs) } else { members(job, &pairs, plans, &changes.steps) };
        for (pair, decision) in pairs.into_iter().zip(decisions) {
            let files = step.iter().filter(|_| decision.is_changed).map(|step| step.path().to_owned()).collect();
            decided.push(Decided { pair, decision, files });
        }
        match changes.steps.iter_mut().find(|earlier| Some(earlier.path()) == step.as_ref().map(Step::path)) {
            Some(earlier) => step.into_iter().for_each(|step| *earlier = step),
            None => steps.extend(step),
        }
    }
    for Decided { pair, decision, .. } in &mut decided {
        decision.notes.extend(cut_off_note(job, pair, &steps));
    }
    // A text that moves is written to its new file before it is removed from the old one.
    steps.sort_by_key(|step| !matches!(step, Step::Write { .. }));
    changes.steps.extend(steps);
    decided.sort_by_key(|decided| decided.pair.id.table);
    decided
}

fn blocks(job: &Job, pairs: &[&Pair]) -> (Option<Step>, Vec<Decision>) {
    let claims = pairs.iter().filter_map(|pair| pair.claim(variant!(Resource::Block), variant!(Part::Block)));
    let path = &pairs[0].path;
    block::plan(
        &job.owner(),
        SharedFile { path, found: &job.workspace.read(job.scope, path) },
        &claims.collect::<Vec<_>>(),
    )
}

/// `hook_steps` are the writes for hooks. The members are edited in the text that those leave.
fn members(
    job: &Job,
    pairs: &[&Pair],
    plans: &mut [HarnessPlan],
    hook_steps: &[Step],
) -> (Option<Step>, Vec<Decision>) {
    let Pair { id, path, .. } = pairs[0];
    let mut agents = pairs[0].agents().into_iter().chain(Harness::all().iter().copied());
    let Some(config) = agents.find_map(|agent| paths::config_of(job, agent, id, pairs[0].address()?, path)) else {
        return (None, vec![Decision::default(); pairs.len()]);
    };
    let preview = Preview::new(job.workspace.source, hook_steps);
    let read_scope = if config.at.is_in_project() { job.scope } else { Scope::Global };
    let found = job.workspace.reading_from(&preview).read(read_scope, path);
    let file = MemberFile {
        file: SharedFile { path, found: &found },
        spec: config.harness.spec(),
        syntax: syntax_of(config.at.path),
        rejects: config.rejects,
        preamble: config.preamble,
        set: job.set,
    };
    let claims = pairs.iter().filter_map(|pair| pair.claim(variant!(Resource::Member), variant!(Part::Member)));
    let mut scaffold = known_scaffold(job, plans, path);
    let (mut step, decisions) = member::plan(&job.owner(), &file, &claims.collect::<Vec<_>>(), &mut scaffold);

    // The hooks' planner looks for a file's scaffold in the installs, so it is kept there.
    for install in plans.iter_mut().filter_map(|plan| plan.install.as_mut()).filter(|_| !scaffold.is_empty()) {
        if pairs.iter().any(|pair| pair.agents().contains(&install.harness)) {
            install.scaffolds.entry(scaffold_key(job, install, path)).or_default().merge(&scaffold);
        }
    }
    // The agent may later keep credentials in a config of the user's that hookset creates.
    if let (Some(Step::Write { mode, .. }), FileState::Absent, Scope::Global) = (&mut step, &found, read_scope) {
        *mode = Some(PRIVATE);
    }
    (step, decisions)
}

/// The containers that any set's hooks or members have added to a config.
fn known_scaffold(job: &Job, plans: &[HarnessPlan], path: &Path) -> Scaffold {
    let others = job.other_records.iter().flat_map(|record| &record.installs);
    let recorded = job.previous.into_iter().flat_map(|record| &record.installs).chain(others);
    let mut scaffold = Scaffold::default();
    for install in recorded.chain(plans.iter().filter_map(|plan| plan.install.as_ref())) {
        if let Some(known) = install.scaffolds.get(&scaffold_key(job, install, path))
            && job.workspace.is_in_use(install, job.scope)
        {
            scaffold.merge(known);
        }
    }
    scaffold
}

/// A config's name in an install: its path from the agent's root, if it lies there.
fn scaffold_key(job: &Job, install: &Install, path: &Path) -> String {
    let root = job.workspace.root(install.harness, job.scope);
    path.strip_prefix(root).map_or_else(|_| paths::label(job, path), with_slashes)
}

/// The warning for a file of instructions that is longer than an agent reads. `steps` may change it.
fn cut_off_note(job: &Job, pair: &Pair, steps: &[Step]) -> Option<Note> {
    let (harness, limit) = pair.wanted.as_ref()?.limit?;
    let length = match (steps.iter().find(|step| step.path() == pair.path), job.workspace.read(job.scope, &pair.path)) {
        (Some(Step::Write { bytes, .. }), _) => bytes.len(),
        (None, FileState::File(file)) => file.bytes.len(),
        _ => 0,
    };
    let message = format!("{} reads only the first {limit} bytes of this file, which has {length}", harness.title());
    (length > limit).then(|| Note::new(Code::CutOff, message).in_file(&pair.path, None).with_remedy("shorten the file"))
}
