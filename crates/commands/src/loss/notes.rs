//! Fills the ledger, one step at a time.

use handrail_programs::Trait;

use super::ledger::Ledger;
use crate::CommandLine;
use crate::line::Step;
use crate::line::{FileEffect, Verb};
use crate::location::{Anchor, Location};

/// Notes what a step tests for, enters, creates, copies, moves and changes.
pub(crate) fn note(line: &CommandLine<'_>, step: &Step, ledger: &mut Ledger) {
    let disk = line.disk(&step.context);
    let exists = |location: &Location| {
        disk.and_then(|disk| {
            Some(disk.machine.kind(&location.path(Some(disk.cwd), disk.machine)?).is_some())
        })
    };
    match (step.name.as_str(), &*step.words) {
        ("[" | "test", [_, rest @ ..]) => {
            let if_missing = rest.first().is_some_and(|word| word.text == "!");
            if let [test, file, ..] = &rest[usize::from(if_missing)..]
                && matches!(test.text.as_str(), "-e" | "-f" | "-s")
            {
                ledger.tested.insert(step.context.locate(file), if_missing);
            }
        }
        ("cd", [_, folder]) if !ledger.may_have_made_folders && ignores_failure(line, step) => {
            let folder = step.context.locate(folder);
            ledger.missed_folder =
                (!folder.is_pattern() && exists(&folder) == Some(false)).then_some(folder);
        }
        _ => ledger.may_have_made_folders |= !step.is(Trait::ReadOnly) || step.name == "set",
    }
    for FileEffect { verb, target, .. } in
        step.effects.iter().filter(|effect| !effect.elsewhere).take(Ledger::MAX_ENTRIES)
    {
        match verb {
            Verb::Move(to) if ledger.moved.len() < Ledger::MAX_ENTRIES => {
                ledger.moved.push((target.clone(), to.clone()))
            }
            Verb::Copy(_) if !step.context.conditional => {
                ledger.copied.insert(target.clone());
            }
            Verb::Overwrite | Verb::Edit if !target.is_pattern() => {
                note_write(step, target, exists(target), ledger)
            }
            _ => {}
        }
    }
}

/// Whether the line carries on after `step` even if it fails.
fn ignores_failure(line: &CommandLine<'_>, step: &Step) -> bool {
    let rest = line.call.command.get(step.context.span.end..).unwrap_or_default();
    step.context.depth == 0 && rest.trim_start_matches(' ').starts_with([';', '\n'])
}

fn note_write(step: &Step, target: &Location, exists: Option<bool>, ledger: &mut Ledger) {
    let makes_folder = step.name == "mkdir";
    match exists {
        Some(false) => ledger.create(target),
        // Without `-p`, making a folder fails unless it is new.
        None if makes_folder && !step.has_any("-p --parents") => ledger.create(target),
        Some(true)
            if !makes_folder
                && target.anchor == Anchor::Start
                && ledger.edited.len() < Ledger::MAX_ENTRIES =>
        {
            ledger.edited.extend((!target.is_product()).then(|| target.clone()));
        }
        _ => {}
    }
}
