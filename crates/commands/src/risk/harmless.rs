//! Reads of a settings file that show none of its secrets, such as `grep ^PORT .env`.
//!
//! Which lines hold a secret is a judgement. So these reads pass only where results are masked too.

use handrail_programs::matches;
use handrail_redact::is_sensitive_line;

use crate::Files;
use crate::disk::NamedPath;
use crate::line::{CommandLine, Grep, Step};

/// Files of `NAME=value` lines.
const DOTENV: &str = "{.env,.env.*,.env-*,*.env,.dev.vars}";
/// Those among them that a team shares on purpose, if they are committed.
const SHARED: &str = "*{.,-}{development,dev,test,testing,ci}";
/// With these, grep shows other lines than those that its patterns match.
const OTHER_LINES: &str = "-A -B -C --after-context --before-context --context -f --file -z --null-data \
    --passthru -U --multiline";

pub(super) fn is_dotenv(name: &str) -> bool {
    matches(DOTENV, name)
}

/// Whether all of `file` may be shown.
pub(super) fn is_whole_file(file: NamedPath<'_>) -> bool {
    shows_no_secret(file, &[])
}

/// Whether a step, with the searches that its output passes, shows no secret of `file`.
pub(super) fn is_read(line: &CommandLine<'_>, step: &Step, file: NamedPath<'_>) -> bool {
    // An earlier command could put a secret into the file.
    let (earlier, _) = line.split_at(step);
    if !earlier.iter().all(Step::is_read_only) {
        return false;
    }
    let pipeline = std::iter::once(step).chain(line.downstream(step));
    let searches: Vec<_> =
        pipeline.skip_while(|step| step.name == "cat").map_while(search_of).collect();
    shows_no_secret(file, &searches)
}

/// Whether an awk program prints only the names of `NAME=value` lines, and the lengths of their values.
pub(super) fn prints_only_names(step: &Step) -> bool {
    let splits_at_equals =
        step.name.ends_with("awk") && step.value("-F").is_some_and(|it| it.text == "=");
    let Some(program) = step.operands().first() else { return false };
    let Some((_, action)) = program.text.split_once('{') else { return false };
    let mut action = action.replace(' ', "");
    for length in ["length($0)", "length($2)", "length($NF)", "$2==\"\"", "$2!=\"\""] {
        action = action.replace(length, "0");
    }
    let prints_line = ["print}", "print;", "getline"].iter().any(|it| action.contains(it));
    splits_at_equals
        && action.ends_with('}')
        && !prints_line
        && !action.replace("$1", "").contains('$')
}

fn shows_no_secret(NamedPath { location, disk }: NamedPath<'_>, searches: &[Grep]) -> bool {
    let Some(disk) = disk else { return false };
    if !is_dotenv(location.name()) || !disk.machine.masks_results() {
        return false;
    }
    let Some(path) = disk.path_of(location) else { return false };
    let Some(content) = disk.machine.read(&path) else { return false };
    let is_shown = |line: &&str| searches.iter().all(|search| search.selects(line));
    if !content.lines().filter(is_shown).any(is_sensitive_line) {
        return true;
    }
    let is_committed = || {
        let git = disk.machine.git(&disk.work_tree(&path)?).ok()?;
        let changes = git.status(Files::Under(std::slice::from_ref(&path)), true).ok()?;
        Some(!changes.iter().any(|change| path.starts_with(&change.path)))
    };
    matches(SHARED, location.name()) && is_committed() == Some(true)
}

/// The search of a grep that shows no other lines than its one pattern selects.
fn search_of(step: &Step) -> Option<Grep> {
    let has_context = step.words.iter().any(|word| matches("-#*", &word.text));
    // Narrowing a pattern widens its inverse.
    let is_widened =
        step.has_any("-v --invert-match") && step.has_any("-w -x --word-regexp --line-regexp");
    let patterns = step.words.iter().filter(|word| matches("{-*e*,--regexp*}", &word.text));
    let shows_more = has_context || is_widened || step.has_any(OTHER_LINES) || patterns.count() > 1;
    if shows_more { None } else { Grep::of(step) }
}
