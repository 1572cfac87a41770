//! What a step does to files.

use std::collections::HashSet;

use handrail_programs::{Case, Check, Language, Trait, matches};
use handrail_shell::{HoleKind, Limit, RedirectMode, Word};

use super::budget::ITEM_COST;
use super::listing::{Search, listed};
use super::{CommandLine, Feed, Step};
use crate::FileKind;
use crate::code::Script;
use crate::disk::Disk;
use crate::location::{ANY, Anchor, Location};

/// One thing done to one path or pattern.
#[derive(Debug, Clone)]
pub(crate) struct FileEffect {
    pub verb: Verb,
    pub target: Location,
    /// Folders are included, with all that is in them.
    pub recursive: bool,
    /// The target is on another machine than the step.
    pub elsewhere: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Verb {
    Show,
    Send,
    Delete,
    Overwrite,
    /// Appends, changes in place or creates.
    Edit,
    Copy(Location),
    Move(Location),
    ChangePermissions,
}

impl FileEffect {
    /// `disk`, unless the target is on another machine.
    pub fn seen_on<'a>(&self, disk: Option<Disk<'a>>) -> Option<Disk<'a>> {
        if self.elsewhere { None } else { disk }
    }
}

impl Verb {
    pub fn changes_target(&self) -> bool {
        !matches!(self, Self::Show | Self::Send | Self::Copy(_))
    }
}

/// Gives each step its effects. They may depend on any step that it is piped to.
pub(super) fn add_to_steps(mut line: CommandLine<'_>) -> Result<CommandLine<'_>, Limit> {
    let mut new_folders = HashSet::new();
    for index in 0..line.steps.len() {
        let step = &line.steps[index];
        let effects = effects_of(&line, step, &new_folders);
        if matches("{mkdir,md,new-item,ni}", &step.name) {
            new_folders.extend(effects.iter().map(|effect| effect.target.clone()));
        }
        line.budget.spend(effects.len() * ITEM_COST)?;
        line.steps[index].effects = effects;
    }
    Ok(line)
}

fn effects_of(
    line: &CommandLine<'_>,
    step: &Step,
    new_folders: &HashSet<Location>,
) -> Vec<FileEffect> {
    let mut effects = Effects { line, step, new_folders, list: Vec::new() };
    for redirect in &step.redirects {
        match redirect.mode {
            RedirectMode::Read => {}
            RedirectMode::Truncate => effects.add(&Verb::Overwrite, &redirect.target, false),
            RedirectMode::Append => effects.add(&Verb::Edit, &redirect.target, false),
        }
    }
    if let Feed::File(file) = &step.context.input {
        if step.is(Trait::Networked) || step.is(Trait::OnRemote) {
            effects.add(&Verb::Send, file, false);
        } else if step.passes_input_on() {
            effects.add(&Verb::Show, file, false);
        }
    }
    if !step.is_dry_run() {
        for case in &step.cases {
            effects.case(case);
        }
    }
    effects.list
}

struct Effects<'a> {
    line: &'a CommandLine<'a>,
    step: &'a Step,
    /// The folders that earlier commands make.
    new_folders: &'a HashSet<Location>,
    list: Vec<FileEffect>,
}

impl Effects<'_> {
    fn case(&mut self, case: &Case) {
        let step = self.step;
        let recursive = case.recursive.as_ref().is_some_and(|condition| step.holds(condition));
        let facts = [
            (Verb::Show, &case.shows),
            (Verb::Send, &case.sends),
            (Verb::Delete, &case.deletes),
            (Verb::Overwrite, &case.overwrites),
            (Verb::Edit, &case.edits),
        ];
        for (verb, selector) in facts {
            let mut words = step.select(selector);
            if words.is_empty()
                && selector.includes_stdin()
                && matches!(step.context.input, Feed::Step(_))
            {
                words = self.line.piped_names(step);
            }
            self.add_all(&verb, &words, recursive);
        }
        match case.check {
            Some(Check::Find) => {
                let search = Search::parse(&step.words);
                if search.deletes {
                    self.add_all(&Verb::Delete, &search.found(), search.takes_folders());
                }
            }
            Some(check @ (Check::Copy | Check::Move | Check::Sync)) => {
                self.transfer(check, recursive)
            }
            Some(Check::Permissions) => self.add_all(
                &Verb::ChangePermissions,
                step.operands().get(1..).unwrap_or_default(),
                recursive,
            ),
            Some(Check::Xargs | Check::Git | Check::Crontab) | None => {}
        }
        if case.language == Language::General
            && let Some(text) = self.line.code(step, case)
        {
            let script = Script::read(&text);
            for (word, recursive) in script.deletions() {
                self.add(&Verb::Delete, &word, recursive);
            }
            self.add_all(&Verb::Show, &script.printed_files(), false);
            self.add_all(&Verb::Edit, &script.written_files(), false);
        }
    }

    fn add_all(&mut self, verb: &Verb, words: &[Word], recursive: bool) {
        for word in words {
            self.add(verb, word, recursive);
        }
    }

    fn add(&mut self, verb: &Verb, word: &Word, recursive: bool) {
        for mut target in self.locate(word) {
            // With a final slash, a link stands for the folder that it leads to.
            if *verb == Verb::Delete
                && recursive
                && word.text.ends_with('/')
                && self.is_link(&target)
            {
                target.push(&ANY.to_string());
            }
            self.list.push(FileEffect { verb: verb.clone(), target, recursive, elsewhere: false });
        }
    }

    /// The places that a word names; a word that is all output names whatever its command lists.
    fn locate(&self, word: &Word) -> Vec<Location> {
        let context = &self.step.context;
        let mut location = context.locate(word);
        if let [hole] = word.holes.as_slice()
            && let HoleKind::Output(command) = &hole.kind
            && location.anchor == Anchor::Unknown
            && hole.range.len() == word.text.len()
        {
            if let Some(words) = listed(command) {
                return words.iter().map(|word| context.locate(word)).collect();
            }
            location.push(&ANY.to_string());
        }
        vec![location]
    }

    fn transfer(&mut self, check: Check, recursive: bool) {
        let step = self.step;
        let mut sources = step.operands().to_vec();
        let folder =
            if check == Check::Sync { None } else { step.value("-t --target-directory").cloned() };
        let is_into_folder = folder.is_some() || sources.len() > 2;
        let Some(destination) = folder.or_else(|| sources.pop()) else { return };
        let (to, to_is_remote) = self.end(&destination, check);
        let is_folder =
            is_into_folder || destination.text.ends_with(['/', '.', ':']) || self.is_folder(&to);
        let keeps_existing = (check != Check::Sync
            && step.has_any("-n --no-clobber -i -b --backup"))
            || step.has_any("--ignore-existing --backup");
        let deletes = |word: &Word| matches("--{del,delete,delete-*}", &word.text);
        let mirrors = !keeps_existing && step.words.iter().any(deletes);

        for source in &sources {
            let (from, from_is_remote) = self.end(source, check);
            let mut landing = to.clone();
            let is_contents = source.text.ends_with("/.")
                || source.text == "."
                || (check == Check::Sync && source.text.ends_with('/'))
                || (check != Check::Sync && step.has_any("-T --no-target-directory"));
            if is_folder && !is_contents {
                landing.push(from.name());
            }
            let mut push = |verb, target: &Location, elsewhere| {
                self.list.push(FileEffect { verb, target: target.clone(), recursive, elsewhere })
            };
            if mirrors {
                push(Verb::Delete, &landing, to_is_remote);
            }
            push(if keeps_existing { Verb::Edit } else { Verb::Overwrite }, &landing, to_is_remote);
            let verb = match check {
                _ if to_is_remote || from_is_remote => Verb::Send,
                Check::Move if destination.text == "/dev/null" => Verb::Delete,
                Check::Move => Verb::Move(landing),
                _ => Verb::Copy(landing),
            };
            push(verb, &from, from_is_remote);
        }
    }

    /// One end of a transfer, and whether it is written `host:path`.
    fn end(&self, word: &Word, check: Check) -> (Location, bool) {
        let colon = word
            .text
            .find([':', '/'])
            .filter(|&at| check == Check::Sync && at > 1 && word.text[at..].starts_with(':'));
        let Some(colon) = colon else { return (self.step.context.locate(word), false) };
        let mut location = Location::of_path(&word.text[colon + 1..]);
        if location.anchor == Anchor::Start {
            location.anchor = Anchor::Home;
        }
        (location, true)
    }

    fn is_link(&self, location: &Location) -> bool {
        let path = self.line.path(location, &self.step.context);
        path.is_some_and(|path| self.line.machine.kind(&path) == Some(FileKind::Link))
    }

    fn is_folder(&self, location: &Location) -> bool {
        if self.new_folders.contains(location) {
            return true;
        }
        let Some(path) = self.line.path(location, &self.step.context) else {
            return location.parts.is_empty() || location.name() == "tmp";
        };
        self.line.machine.kind(&self.line.machine.resolve(&path)) == Some(FileKind::Folder)
    }
}
