//! What a step does to files.

use std::collections::HashSet;

use handrail_programs::{Case, Check, Language, Trait, matches};
use handrail_shell::{HoleKind, Limit, RedirectMode, Word};

use super::listing::{Search, listed, listed_or_searched};
use super::walker::ITEM_COST;
use super::{CommandLine, Feed, Found, Step};
use crate::FileKind;
use crate::code::Script;
use crate::location::{ANY, Anchor, Location};

/// Substitutions that give the folder of a tool's cache.
const PRINTS_CACHE: &str = "$({* cache dir,* config get cache,* config get cacheFolder,* config cache-dir,\
    * config --global cache-dir,pnpm store path,bun pm cache,go env GOCACHE,go env GOMODCACHE,brew --cache})";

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
        if effects.iter().any(|effect| effect.verb == Verb::Delete) {
            // In `rm "$file.bak"`, the listed files are not the ones that go.
            let is_deleted =
                |found: &Found| effects.iter().any(|it| found.patterns.contains(&it.target));
            line.steps[index].found = line.look_for_listed(step).filter(is_deleted);
        }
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

pub(super) struct Effects<'a> {
    pub line: &'a CommandLine<'a>,
    pub step: &'a Step,
    /// The folders that earlier commands make.
    pub new_folders: &'a HashSet<Location>,
    pub list: Vec<FileEffect>,
}

impl Effects<'_> {
    fn may_be_answered_yes(&self) -> bool {
        let may_say_yes =
            |text: &str| text.contains('$') || text.lines().any(|it| it.starts_with(['y', 'Y']));
        let context = &self.step.context;
        match self.line.upstream(context).next() {
            None if matches!(context.input, Feed::Something) => false,
            Some(yes) if yes.name == "yes" => {
                yes.words.get(1).is_none_or(|it| may_say_yes(&it.text))
            }
            _ => self.line.input_text(context).is_none_or(|text| may_say_yes(&text)),
        }
    }

    fn case(&mut self, case: &Case) {
        let step = self.step;
        if case.check == Some(Check::Answer) && !self.may_be_answered_yes() {
            return;
        }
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
                words = self.line.piped_names(step, listed);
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
            Some(Check::Xargs | Check::Git | Check::Crontab | Check::Answer) | None => {}
        }
        if case.language == Language::General
            && let Some(text) = self.line.code(step, case)
        {
            let script = Script::read(&text);
            for (word, recursive) in script.deletions() {
                self.add(&Verb::Delete, &word, recursive);
            }
            self.add_all(&Verb::Show, &script.printed_files(), false);
            for (word, replaces) in script.written_files() {
                self.add(if replaces { &Verb::Overwrite } else { &Verb::Edit }, &word, false);
            }
        }
    }

    fn add_all(&mut self, verb: &Verb, words: &[Word], recursive: bool) {
        for word in words {
            self.add(verb, word, recursive);
        }
    }

    fn add(&mut self, verb: &Verb, word: &Word, recursive: bool) {
        let mut targets = self.locate(word, verb);
        if *verb == Verb::Delete {
            let reached = |target| self.through_links(word, target, recursive);
            targets = targets.into_iter().flat_map(reached).collect();
        }
        let effect =
            |target| FileEffect { verb: verb.clone(), target, recursive, elsewhere: false };
        self.list.extend(targets.into_iter().map(effect));
    }

    /// What deleting `target`, which `word` spells, really reaches.
    fn through_links(&self, word: &Word, target: Location, recursive: bool) -> Vec<Location> {
        let context = &self.step.context;
        let Some(disk) = self.line.disk(context) else { return vec![target] };
        // After a link, `..` leads to the parent of where the link leads.
        if let Some(at) = word.text.find("/..")
            && let Some(mut behind) = disk.behind_link(&context.locate(&word.slice(0..at)))
            && word.is_literal()
        {
            word.text[at..].split('/').for_each(|part| behind.push(part));
            return vec![behind];
        }
        // These empty the file that a link leads to, where `rm` removes the link.
        if matches("{truncate,clear-content,clc}", &self.step.name) {
            return vec![disk.behind_link(&target).unwrap_or(target)];
        }
        if !recursive || !word.text.ends_with('/') {
            return vec![target];
        }
        // With a final slash, a link stands for the folder that it leads to.
        let mut contents = target.clone();
        contents.push(&ANY.to_string());
        if target.is_pattern() {
            vec![target, contents]
        } else if self.is_link(&target) {
            vec![contents]
        } else {
            vec![target]
        }
    }

    /// The places that a word names; a word that is all output names whatever its command lists.
    fn locate(&self, word: &Word, verb: &Verb) -> Vec<Location> {
        let context = &self.step.context;
        let mut location = context.locate(word);
        if let Some(HoleKind::Output(command)) = word.sole_hole()
            && location.anchor == Anchor::Unknown
        {
            // A tool that fails prints nothing, which is harmless only as a whole word.
            if matches(PRINTS_CACHE, &word.text.replace(" 2>/dev/null", "")) {
                return vec![Location::of_path("~/.cache/tool")];
            }
            let list = if *verb == Verb::Delete { listed_or_searched } else { listed };
            if let Some(words) = self.line.printed_names(command, list) {
                return words.iter().map(|word| context.locate(word)).collect();
            }
            location.push(&ANY.to_string());
        }
        vec![location]
    }

    pub fn is_link(&self, location: &Location) -> bool {
        let path = self.line.path(location, &self.step.context);
        path.is_some_and(|path| self.line.machine.kind(&path) == Some(FileKind::Link))
    }
}
