//! Uses of the mask as if it were the secret that it hides.

use handrail_core::{FileChange, Finding, Subject};
use handrail_programs::{Rule, Trait, matches};
use handrail_redact::{MASK, uses_mask_as_value};
use serde_json::Value;

use crate::disk::{Disk, NamedPath};
use crate::line::{CommandLine, Step};
use crate::objection::Objection;

const PROSE_FILES: &str = "*.{md,mdx,markdown,rst,adoc,txt}";
/// Commands whose text is read by people, and may quote masked output.
const MESSAGES: [&str; 2] =
    ["git {commit,tag,notes,stash,log,grep} *", "{gh,glab} {pr,mr,issue,release,search} *"];
/// The same for the arguments of other tools.
const MESSAGE_ARGUMENTS: &str = "{body,comment,description,message,pattern,plan,prompt,query,question,reason,summary,text,title,todos}";

const LEAVE_THE_LINES: &str = "That text only hides a value from you. Change the other lines, and leave the masked ones as they are on disk.";
const PASS_IT_UNSEEN: &str = "That text only hides a value from you. Pass the real one without seeing it: \
    `. ./.env` and then `\"$NAME\"`, or `TOKEN=$(COMMAND)` and then `\"$TOKEN\"`.";

/// The objection to writing `content` to `file`.
pub(super) fn writing(file: NamedPath<'_>, content: &str) -> Option<Objection> {
    if !content.contains(MASK) {
        return None;
    }
    let current = file.read().unwrap_or_default();
    if current.contains(MASK) {
        return None;
    }
    let masked = masked_lines(file.disk, &current);
    let is_prose = matches(PROSE_FILES, file.location.name()) && masked.is_empty();
    let is_value = uses_mask_as_value(content) && !is_prose;
    (is_value || masked.iter().any(|line| content.contains(line))).then(|| over_secret(file))
}

/// The objection to a write that is known to put the mask in the place of a secret.
pub(super) fn over_secret(file: NamedPath<'_>) -> Objection {
    let does = format!("writes {MASK} into {}, where a real secret belongs", file.location);
    Objection::new(Rule::MaskWrite, does, LEAVE_THE_LINES).replacing(file)
}

/// The objection to an edit that looks for the mask in a file that has the secret instead.
pub(super) fn replacing(file: NamedPath<'_>, change: &FileChange) -> Option<Objection> {
    if !change.removed.contains(MASK) || file.read()?.contains(MASK) {
        return None;
    }
    let instead = "Match only text that is not masked. To replace the whole line, pick it by its name: \
        `sed -i 's/^NAME.*/NEW LINE/' FILE`.";
    let does = format!("looks for {MASK} in {}, which holds the real value there", file.location);
    Some(Objection::new(Rule::MaskWrite, does, instead))
}

/// The objection to a command that hands the mask to a program as a secret.
pub(super) fn passing(line: &CommandLine<'_>, step: &Step) -> Option<Objection> {
    let only_shows = step.is_read_only() && !step.is(Trait::Networked) && step.name != "export";
    // What it writes to a file is judged with that file.
    let writes = step.changes_files() && !step.is(Trait::Networked);
    if only_shows || writes || MESSAGES.iter().any(|pattern| matches(pattern, &step.text())) {
        return None;
    }
    let assignments = line.typed(&step.context).split(' ').take_while(|word| word.contains('='));
    let input = line.input_text(&step.context);
    let words = step.words.iter().map(|word| word.text.as_str());
    let is_used = words.chain(assignments).chain(input.as_deref()).any(uses_mask_as_value)
        || uses_mask_as_value(&step.text());
    is_used.then(passed_on)
}

/// The finding about a tool, other than a shell or a file tool, whose `arguments` use the mask as a secret.
pub fn mask_in_arguments(arguments: &Value) -> Option<Finding> {
    fn uses_mask(value: &Value) -> bool {
        match value {
            Value::String(text) => uses_mask_as_value(text),
            Value::Array(items) => items.iter().any(uses_mask),
            Value::Object(fields) => fields
                .iter()
                .any(|(key, value)| uses_mask(value) && !matches(MESSAGE_ARGUMENTS, key)),
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }
    uses_mask(arguments).then(|| passed_on().about(Subject::Event))
}

fn passed_on() -> Objection {
    Objection::new(Rule::MaskWrite, format!("uses {MASK} as if it were the secret"), PASS_IT_UNSEEN)
}

/// The first lines of a file's `content` that the agent is shown with a mask, as it is shown them.
fn masked_lines(disk: Option<Disk<'_>>, content: &str) -> Vec<String> {
    const MAX_LINES: usize = 200;
    let Some(disk) = disk else { return Vec::new() };
    let shown = disk.machine.redactor(disk.cwd).text(content).value;
    let lines = shown.lines().filter(|line| line.contains(MASK));
    lines.take(MAX_LINES).map(|line| line.trim().to_owned()).collect()
}
