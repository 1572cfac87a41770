//! Puts back what a call took, and destroys nothing in doing so.

mod plan;
mod source;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::git::Git;
use crate::key::{Key, path_from};
use crate::node::Node;
use crate::place::{key_of, outermost};
use crate::project::{Occasion, Project};
use crate::record::{Origin, Record};
use crate::stat::{Kind, make_link, now, set_mode};
use crate::state::OpenCall;
pub use plan::{Action, Step};
use source::Sources;

/// The steps that would undo a record, or the part of it at some paths.
#[derive(Debug)]
pub struct Plan {
    /// By path.
    pub steps: Vec<Step>,
    record: Record,
    is_whole: bool,
    scopes: Vec<Key>,
}

/// What an undo did.
#[derive(Debug)]
pub struct Restored {
    /// The plan's steps, with those that failed marked so.
    pub steps: Vec<Step>,
    /// The record of what the undo itself replaced, if anything.
    pub replaced: Option<u64>,
}

impl Record {
    /// Whether the record holds anything at or below one of the absolute `paths`.
    pub fn touches(&self, paths: &[PathBuf]) -> bool {
        paths.iter().map(|path| key_of(path)).any(|path| {
            self.taken.contains_key(&path) || self.taken.range(path.descendants()).next().is_some()
        })
    }
}

/// The record that an undo with no id means, among `records`, which are oldest first.
///
/// That is the latest call that destroyed something, or else the latest that changed anything.
/// It is never one from before the last undone call, so that undoing twice does no harm.
pub fn latest<'a>(records: &'a [Record], paths: &[PathBuf]) -> Option<&'a Record> {
    let mut records = records.iter().rev();
    if !paths.is_empty() {
        let is_no_undo = |record: &&Record| !matches!(record.origin, Origin::Undo(_));
        return records.filter(is_no_undo).find(|record| record.touches(paths));
    }
    let mut routine = None;
    let telling = records.find(|record| {
        if !matches!(record.origin, Origin::Call(_)) {
            return false;
        }
        routine.get_or_insert(*record);
        record.undone || record.is_destructive()
    });
    telling.filter(|record| !record.undone).or(routine)
}

impl Project<'_> {
    /// Works out how to undo `record` at the absolute `paths`, or everywhere if there are none.
    pub fn plan(&mut self, record: &Record, paths: &[PathBuf]) -> Result<Plan, Error> {
        let mut scopes: Vec<Key> = record.taken.keys().flat_map(crate::sqlite::family).collect();
        if self.is_whole() {
            scopes.push(self.root.clone());
        }
        let scopes = outermost(scopes);
        self.refresh(&scopes, Occasion::Before(None))?;
        self.commit()?;
        let paths: Vec<Key> = paths.iter().map(|path| key_of(path)).collect();
        let steps = plan::steps(record, &paths, &self.index.nodes);
        let is_whole = steps.len() == record.taken.len();
        Ok(Plan { steps, record: record.clone(), is_whole, scopes })
    }

    /// The content that a step would put back.
    pub fn content(&self, step: &Step) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        if let Some(node) = &step.node {
            Sources::of(self).read(&step.key, node, &mut content)?;
        }
        Ok(content)
    }

    /// Carries out a plan, as a call of its own, so that what it replaces is recorded in turn.
    pub fn restore(&mut self, plan: Plan) -> Result<Restored, Error> {
        let Plan { mut steps, mut record, is_whole, scopes } = plan;
        let id = self.state.next_id();
        self.state.used = now().as_secs();
        let call = OpenCall {
            id,
            ticket: format!("undo-{id}"),
            time: self.state.used,
            origin: Origin::Undo(record.id),
            named: scopes.clone(),
            scopes: scopes.clone(),
            ..OpenCall::default()
        };
        self.state.running.push(call.clone());
        self.commit()?;

        carry_out(&mut steps, &mut Sources::of(self));

        self.refresh(&scopes, Occasion::After(&call))?;
        self.state.running.retain(|call| call.id != id);
        self.commit()?;
        let records = self.folder.records();
        if is_whole && !steps.iter().any(|step| matches!(step.action, Action::Fail(_))) {
            record.undone = true;
            records.write(&record)?;
            if let Origin::Undo(first) = record.origin
                && let Some(first) = records.read(first)?
            {
                records.write(&Record { undone: false, ..first })?;
            }
        }
        Ok(Restored { steps, replaced: records.path(id).exists().then_some(id) })
    }
}

fn carry_out(steps: &mut [Step], sources: &mut Sources) {
    // Committed files come last, since their repository may be among what is put back.
    let is_committed = |step: &Step| step.node.as_ref().is_some_and(Node::is_committed);
    for committed in [false, true] {
        for step in steps.iter_mut().filter(|step| is_committed(step) == committed) {
            if let Err(cause) = put_back(step, sources) {
                step.action = Action::Fail(cause.to_string());
            }
        }
    }
    // A large index is not saved.
    for step in steps.iter().filter(|step| step.key.name() == b"HEAD") {
        let repository = step.path().with_file_name("");
        let has = |name| repository.join(name).exists();
        if step.action == Action::Create
            && step.key.git_folder().is_some()
            && (has("objects") || has("commondir"))
            && !has("index")
        {
            Git(&repository).make_index();
        }
    }
    // A folder gets its mode once it is filled, since the mode may forbid that.
    for step in steps.iter_mut().rev() {
        if let (Some(node), Some(target)) = (&step.node, step.target())
            && node.is_folder()
            && let Err(cause) = set_mode(&target, node.mode)
        {
            step.action = Action::Fail(cause.to_string());
        }
    }
}

fn put_back(step: &Step, sources: &mut Sources) -> io::Result<()> {
    if step.action == Action::Remove {
        return fs::remove_file(step.path());
    }
    let (Some(node), Some(target)) = (&step.node, step.target()) else { return Ok(()) };
    let replaces = step.action == Action::Replace;
    let folder = target.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    if node.kind == Kind::Folder {
        if replaces {
            fs::remove_file(&target)?;
        }
        handrail_files::create_private_folder(&target)?;
        return node.links().map_or(Ok(()), |id| sources.objects.link_back(id, &target));
    }
    // A file gets its name only once it is whole.
    let mut drafts = tempfile::Builder::new();
    drafts.prefix(".handrail-undo-");
    let draft = if node.kind == Kind::Link {
        let mut destination = Vec::new();
        sources.read(&step.key, node, &mut destination)?;
        drafts.make_in(folder, |draft| make_link(&path_from(&destination), draft))?.into_temp_path()
    } else {
        let mut draft = drafts.tempfile_in(folder)?;
        sources.read(&step.key, node, &mut draft)?;
        draft.flush()?;
        set_mode(draft.path(), node.mode)?;
        draft.into_temp_path()
    };
    Ok(if replaces { draft.persist(&target) } else { draft.persist_noclobber(&target) }?)
}
