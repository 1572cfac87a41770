//! The effects of `cp`, `mv`, `rsync` and their kin.

use std::path::{Path, PathBuf};

use handrail_programs::{Check, matches};
use handrail_shell::Word;

use super::effects::Effects;
use super::{FileEffect, Verb};
use crate::FileKind;
use crate::disk::{Disk, file_name};
use crate::location::{ANY, Anchor, Location, fits_exclusion};

/// Past this many folders or deletions, a mirror is taken to delete everything.
const MAX_MIRRORED: usize = 256;

/// One end of a transfer.
struct End {
    location: Location,
    /// It is written `host:path`.
    is_remote: bool,
}

impl Effects<'_> {
    pub fn transfer(&mut self, check: Check, recursive: bool) {
        let step = self.step;
        let is_sync = check == Check::Sync;
        let mut sources = step.operands().to_vec();
        let folder = if is_sync { None } else { step.value("-t --target-directory").cloned() };
        let is_into_folder = folder.is_some() || sources.len() > 2;
        let Some(destination) = folder.or_else(|| sources.pop()) else { return };
        let to = self.end(&destination, check);
        let is_folder = is_into_folder
            || destination.text.ends_with(['/', '.', ':'])
            || self.is_folder(&to.location);
        let keeps_existing = step.has_any("--ignore-existing --backup")
            || (!is_sync && step.has_any("-n --no-clobber -i -b"));
        let deletes = |word: &Word| matches("--{del,delete,delete-*}", &word.text);
        let mirrors = !keeps_existing && step.words.iter().any(deletes);

        for source in &sources {
            let from = self.end(source, check);
            let is_contents = source.text.ends_with("/.")
                || source.text == "."
                || (is_sync && source.text.ends_with('/'))
                || (!is_sync && step.has_any("-T --no-target-directory"));
            let mut landing = End { location: to.location.clone(), is_remote: to.is_remote };
            if is_folder && !is_contents {
                landing.location.push(from.location.name());
            }
            let effect = |verb, target, end: &End| FileEffect {
                verb,
                target,
                recursive,
                elsewhere: end.is_remote,
            };
            if mirrors {
                let surplus = self.mirrored_away(&from, &landing);
                self.list.extend(
                    surplus.into_iter().map(|target| effect(Verb::Delete, target, &landing)),
                );
            }
            let write = if keeps_existing { Verb::Edit } else { Verb::Overwrite };
            self.list.push(effect(write, landing.location.clone(), &landing));
            let verb = match check {
                _ if to.is_remote || from.is_remote => Verb::Send,
                Check::Move if destination.text == "/dev/null" => Verb::Delete,
                Check::Move => Verb::Move(landing.location),
                _ => Verb::Copy(landing.location),
            };
            self.list.push(effect(verb, from.location.clone(), &from));
        }
    }

    fn end(&self, word: &Word, check: Check) -> End {
        let colon =
            word.text.find([':', '/']).filter(|&at| at > 1 && word.text[at..].starts_with(':'));
        let (Check::Sync, Some(colon)) = (check, colon) else {
            return End { location: self.step.context.locate(word), is_remote: false };
        };
        let mut location = Location::of_path(&word.text[colon + 1..]);
        if location.anchor == Anchor::Start {
            location.anchor = Anchor::Home;
        }
        End { location, is_remote: true }
    }

    /// What `rsync --delete` removes: all that `landing` has and `source` lacks, as far as a look tells.
    fn mirrored_away(&self, source: &End, landing: &End) -> Vec<Location> {
        if !source.is_remote
            && !landing.is_remote
            && let Some(disk) = self.line.disk(&self.step.context)
            && let Some((from, to)) =
                disk.path_of(&source.location).zip(disk.path_of(&landing.location))
            && let Some(surplus) = self.surplus(disk, &from, &to)
        {
            let inside = |relative: PathBuf| {
                let mut location = landing.location.clone();
                for part in &relative {
                    location.push(&part.to_string_lossy());
                }
                location
            };
            return surplus.into_iter().map(inside).collect();
        }
        let mut everything = landing.location.clone();
        if !landing.is_remote && self.is_link(&everything) {
            everything.push(&ANY.to_string());
        }
        vec![everything]
    }

    /// The relative paths that are in the folder `to` but not in the folder `from`.
    fn surplus(&self, disk: Disk<'_>, from: &Path, to: &Path) -> Option<Vec<PathBuf>> {
        let patterns: Vec<&Word> =
            self.step.usage.iter().flat_map(|usage| usage.values("--exclude")).collect();
        let spares = !self.step.has_any("--delete-excluded");
        let is_spared =
            |name: &str| spares && patterns.iter().any(|it| fits_exclusion(&it.text, name));
        let mut surplus = Vec::new();
        let mut pending = vec![PathBuf::new()];
        for _ in 0..MAX_MIRRORED {
            let Some(folder) = pending.pop() else {
                return (surplus.len() <= MAX_MIRRORED).then_some(surplus);
            };
            for child in disk.machine.list(&to.join(&folder)).ok()? {
                let name = file_name(&child);
                let relative = folder.join(&name);
                match disk.machine.kind(&from.join(&relative)) {
                    _ if is_spared(&name) => {}
                    Some(FileKind::Folder) if disk.is_folder(&child) => pending.push(relative),
                    Some(_) if !disk.is_folder(&child) => {}
                    _ => surplus.push(relative),
                }
            }
        }
        None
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
