//! Reads of a settings file that show none of its secrets, such as `grep ^PORT .env`.
//!
//! Which lines hold a secret is a judgement. So these reads pass only where results are masked too.

use handrail_programs::matches;
use handrail_redact::is_sensitive_line;
use regex_lite::{Regex, RegexBuilder};

use crate::Files;
use crate::disk::Disk;
use crate::line::{CommandLine, Step};
use crate::location::Location;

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

/// Whether all of the file at `location` may be shown.
pub(super) fn is_whole_file(disk: Option<Disk<'_>>, location: &Location) -> bool {
    shows_no_secret(disk, location, &[])
}

/// Whether the step at `index`, with the searches that its output passes, shows no secret of `location`.
pub(super) fn is_read(
    line: &CommandLine<'_>,
    index: usize,
    disk: Option<Disk<'_>>,
    location: &Location,
) -> bool {
    // An earlier command could put a secret into the file.
    if !line.steps[..index].iter().all(Step::is_read_only) {
        return false;
    }
    let step = &line.steps[index];
    let pipeline = std::iter::once(step).chain(line.downstream(step));
    let searches: Vec<_> =
        pipeline.skip_while(|step| step.name == "cat").map_while(Search::of).collect();
    shows_no_secret(disk, location, &searches)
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

fn shows_no_secret(disk: Option<Disk<'_>>, location: &Location, searches: &[Search]) -> bool {
    let Some(disk) = disk else { return false };
    if !is_dotenv(location.name()) || !disk.machine.masks_results() {
        return false;
    }
    let Some(path) = disk.path_of(location) else { return false };
    let Some(content) = disk.machine.read(&path) else { return false };
    let is_shown = |line: &&str| searches.iter().all(|search| search.may_show(line));
    if !content.lines().filter(is_shown).any(is_sensitive_line) {
        return true;
    }
    let is_committed = || {
        let root = disk.work_tree(&path)?;
        let changes =
            disk.machine.git()?.status(&root, Files::Under(std::slice::from_ref(&path)), true);
        Some(!changes.ok()?.iter().any(|change| path.starts_with(&change.path)))
    };
    matches(SHARED, location.name()) && is_committed() == Some(true)
}

/// A grep whose choice of lines can be worked out.
struct Search {
    pattern: Regex,
    is_inverted: bool,
}

impl Search {
    fn of(step: &Step) -> Option<Self> {
        let is_grep = matches("{grep,egrep,fgrep,ggrep,rg}", &step.name);
        let has_context = step.words.iter().any(|word| matches("-#*", &word.text));
        let is_inverted = step.has_any("-v --invert-match");
        // Narrowing a pattern widens its inverse.
        let is_narrowed = is_inverted && step.has_any("-w -x --word-regexp --line-regexp");
        let options = step.words.iter().filter(|word| matches("{-*e*,--regexp*}", &word.text));
        if !is_grep
            || has_context
            || is_narrowed
            || step.has_any(OTHER_LINES)
            || options.count() > 1
        {
            return None;
        }
        let word = step.value("-e --regexp").or(step.operands().first())?;
        if !word.is_literal() || word.text.contains(['\n', '<', '>']) {
            return None;
        }
        let pattern = if step.name == "fgrep" || step.has_any("-F --fixed-strings") {
            regex_lite::escape(&word.text)
        } else if matches("{egrep,rg}", &step.name)
            || step.has_any("-E -P --extended-regexp --perl-regexp")
        {
            word.text.clone()
        } else {
            from_basic(&word.text)
        };
        let ignores_case =
            step.has_any("-i --ignore-case") || (!is_inverted && step.has_any("-S --smart-case"));
        let pattern = RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().ok()?;
        Some(Self { pattern, is_inverted })
    }

    fn may_show(&self, line: &str) -> bool {
        self.pattern.is_match(line) != self.is_inverted
    }
}

/// A basic regular expression as an extended one. They differ in which operators take a backslash.
fn from_basic(pattern: &str) -> String {
    let is_operator = |character: char| "|(){}+?".contains(character);
    let mut extended = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(operator) if is_operator(operator) => extended.push(operator),
                other => extended.extend(['\\'].into_iter().chain(other)),
            },
            _ if is_operator(character) => extended.extend(['\\', character]),
            _ => extended.push(character),
        }
    }
    extended
}
