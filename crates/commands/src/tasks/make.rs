//! Targets in a Makefile. Reads rules, variables, includes and simple conditionals, and calls no function.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Body, TaskRun, in_order, logical_lines};
use crate::Machine;

const MAX_INCLUDES: usize = 64;
const MAX_EXPANSION_DEPTH: usize = 16;
/// How many bytes all expansions together may produce, since each level can double the text.
const EXPANSION_BUDGET: usize = 8 << 20;
const BUILT_IN: [(&str, &str); 6] = [
    ("MAKE", "make"),
    ("RM", "rm -f"),
    ("CC", "cc"),
    ("CXX", "c++"),
    ("CURDIR", "."),
    ("PWD", "."),
];

pub(super) fn bodies(machine: &dyn Machine, run: &TaskRun<'_>) -> Option<Vec<Body>> {
    let text = match run.file {
        Some(file) => machine.read(file)?,
        None => ["GNUmakefile", "makefile", "Makefile"]
            .iter()
            .find_map(|name| machine.read(&run.folder.join(name)))?,
    };
    let mut makefile = Makefile::default();
    makefile.variables.extend(BUILT_IN.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let overrides = run.names.iter().filter_map(|word| word.split_once('='));
    makefile.overrides.extend(overrides.map(|(name, value)| (name.to_owned(), value.to_owned())));
    makefile.read(&text, run.folder, machine);
    // The recipes get a budget of their own.
    makefile.expanded.set(0);

    // The number in `-j 4` is no target.
    let is_goal = |word: &&str| !word.contains('=') && word.parse::<u32>().is_err();
    let mut goals: Vec<&str> = run.names.iter().copied().filter(is_goal).collect();
    for goal in &goals {
        makefile.apply_pattern_rule(goal);
    }
    if goals.is_empty() {
        goals.push(makefile.variables.get(".DEFAULT_GOAL").or(makefile.first_target.as_ref())?);
    }
    let (mut bodies, mut done) = (Vec::new(), HashSet::new());
    for goal in goals {
        makefile.targets.get(goal)?;
        for name in in_order(goal, &mut done, |name| Some(&makefile.targets.get(name)?.needs)) {
            bodies.extend(makefile.body(name, run.folder));
        }
    }
    Some(bodies)
}

#[derive(Default)]
struct Makefile {
    variables: HashMap<String, String>,
    overrides: HashMap<String, String>,
    targets: HashMap<String, Target>,
    first_target: Option<String>,
    includes: usize,
    expanded: Cell<usize>,
}

#[derive(Default)]
struct Target {
    needs: Vec<String>,
    recipe: Vec<String>,
}

/// The current branch of a conditional.
#[derive(PartialEq, Eq)]
enum Branch {
    Taken,
    Skipped,
    /// An earlier branch was taken.
    TooLate,
}

impl Makefile {
    fn read(&mut self, text: &str, folder: &Path, machine: &dyn Machine) {
        let mut current: Vec<String> = Vec::new();
        let mut branches: Vec<Branch> = Vec::new();
        let mut lines = logical_lines(text).into_iter();
        while let Some(line) = lines.next() {
            let is_live = branches.iter().all(|branch| *branch == Branch::Taken);
            if let Some(command) = line.strip_prefix('\t')
                && !current.is_empty()
            {
                self.add_command(if is_live { &current } else { &[] }, command);
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            match keyword {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => branches.push(self.branch(line)),
                "else" => match branches.pop() {
                    Some(Branch::Skipped) => branches.push(self.branch(rest.trim())),
                    Some(Branch::Taken | Branch::TooLate) => branches.push(Branch::TooLate),
                    None => {}
                },
                "endif" => _ = branches.pop(),
                _ if line.is_empty() || !is_live => {}
                "define" => {
                    let value: Vec<String> =
                        lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    self.variables
                        .insert(rest.trim_matches([' ', '=', ':']).to_owned(), value.join("\n"));
                }
                "include" | "-include" | "sinclude" => self.include(rest, folder, machine),
                "export" | "override" => current = self.statement(rest),
                _ => current = self.statement(line),
            }
        }
    }

    /// Gives a goal that has no rule the pattern rule that fits it most closely.
    fn apply_pattern_rule(&mut self, goal: &str) {
        let fitting = self.targets.iter().filter_map(|(pattern, target)| {
            let (prefix, suffix) = pattern.split_once('%')?;
            Some((goal.strip_prefix(prefix)?.strip_suffix(suffix)?, pattern, target))
        });
        let Some((stem, _, target)) =
            fitting.min_by_key(|&(stem, pattern, _)| (stem.len(), pattern))
        else {
            return;
        };
        let fill =
            |texts: &[String], mark| texts.iter().map(|text| text.replace(mark, stem)).collect();
        let target = Target { needs: fill(&target.needs, "%"), recipe: fill(&target.recipe, "$*") };
        self.targets.entry(goal.to_owned()).or_insert(target);
    }

    fn include(&mut self, files: &str, folder: &Path, machine: &dyn Machine) {
        for file in self.expand(files, "", 0).split_whitespace() {
            self.includes += 1;
            if self.includes <= MAX_INCLUDES
                && let Some(text) = machine.read(&folder.join(file))
            {
                self.read(&text, folder, machine);
            }
        }
    }

    /// Reads an assignment or a rule, and returns the targets that a recipe would now belong to.
    fn statement(&mut self, line: &str) -> Vec<String> {
        let Some(at) = line.find([':', '=']) else { return Vec::new() };
        let (left, right) = (&line[..at], line[at..].trim_start_matches(':'));
        if let Some(value) = right.strip_prefix('=') {
            if line[at..].starts_with(':') {
                // With `:=` the value is fixed now, so its `$` must survive later expansions.
                self.assign(left, &self.expand(value.trim(), "", 0).replace('$', "$$"));
            } else {
                self.assign(left, value.trim());
            }
            return Vec::new();
        }
        let (needs, command) = right.split_once(';').unwrap_or((right, ""));
        let names: Vec<String> =
            self.expand(left, "", 0).split_whitespace().map(str::to_owned).collect();
        // `target: NAME = value` sets a variable and needs nothing.
        let needs = if needs.contains('=') { String::new() } else { self.expand(needs, "", 0) };
        for name in &names {
            if !name.starts_with('.') && !name.contains('%') {
                self.first_target.get_or_insert_with(|| name.clone());
            }
            let target = self.targets.entry(name.clone()).or_default();
            target.needs.extend(needs.split_whitespace().map(str::to_owned));
        }
        self.add_command(&names, command);
        names
    }

    fn assign(&mut self, left: &str, value: &str) {
        let name = left.trim_end_matches(['?', '+', '!']).trim().to_owned();
        let known = self.variables.get(&name);
        let value = match (left.chars().last(), known) {
            (Some('?'), Some(_)) => return,
            (Some('+'), Some(known)) => format!("{known} {value}"),
            (Some('!'), _) => format!("$(shell {value})"),
            _ => value.to_owned(),
        };
        self.variables.insert(name, value);
    }

    fn add_command(&mut self, targets: &[String], command: &str) {
        if command.trim().is_empty() {
            return;
        }
        for name in targets {
            self.targets.entry(name.clone()).or_default().recipe.push(command.to_owned());
        }
    }

    /// The branch under a `condition`, which is empty for a plain `else`.
    fn branch(&self, condition: &str) -> Branch {
        match condition.split_once([' ', '\t']) {
            Some((keyword, operands)) if !self.test(keyword, operands.trim()) => Branch::Skipped,
            _ => Branch::Taken,
        }
    }

    fn test(&self, keyword: &str, operands: &str) -> bool {
        let value = |text: &str| {
            let expanded = self.expand(text.trim().trim_matches(['"', '\'']), "", 0);
            if expanded.starts_with("${") { String::new() } else { expanded }
        };
        let holds = match operands
            .strip_prefix('(')
            .and_then(|inside| inside.strip_suffix(')')?.rsplit_once(','))
        {
            Some((left, right)) => value(left) == value(right),
            None => self.value(operands).is_some_and(|value| !value.is_empty()),
        };
        holds != keyword.starts_with("ifn")
    }

    fn value(&self, name: &str) -> Option<&String> {
        self.overrides.get(name).or_else(|| self.variables.get(name))
    }

    fn body(&self, name: &str, folder: &Path) -> Option<Body> {
        let recipe = &self.targets.get(name)?.recipe;
        let expanded =
            recipe.iter().map(|line| self.expand(line, name, 0)).collect::<Vec<_>>().join("\n");
        let lines = expanded
            .lines()
            .map(|line| line.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned());
        let mut scripts: Vec<String> = lines.collect();
        if self.targets.contains_key(".ONESHELL") {
            scripts = vec![scripts.join("\n")];
        }
        let source = format!("target `{name}` in the Makefile");
        Some(Body { source, folder: folder.to_owned(), scripts })
    }

    /// `text` as the shell would get it. What is not known becomes a shell variable, and so stays unknown.
    fn expand(&self, mut text: &str, target: &str, depth: usize) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            let (reference, rest) = split_reference(after);
            text = rest;
            expanded.push_str(before);
            let is_affordable =
                depth < MAX_EXPANSION_DEPTH && self.expanded.get() < EXPANSION_BUDGET;
            let is_name =
                reference.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let value = match (reference, self.value(reference), reference.strip_prefix("shell ")) {
                ("$", ..) => "$".to_owned(),
                ("@", ..) => target.to_owned(),
                (_, Some(value), _) if is_affordable => self.expand(value, target, depth + 1),
                (.., Some(command)) if is_affordable => {
                    output_of(&self.expand(command, target, depth + 1))
                }
                _ => format!("${{{}}}", if is_name { reference } else { "MAKE_VALUE" }),
            };
            self.expanded.set(self.expanded.get() + value.len() + 1);
            expanded.push_str(&value);
        }
        expanded + text
    }
}

/// Shell text for what `command` prints. The path of a program does as well as its name.
fn output_of(command: &str) -> String {
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        ["which", program, ..] | ["command", "-v", program, ..] => program.to_owned(),
        _ => format!("$({command})"),
    }
}

/// Splits what follows a `$` into the reference, without its brackets, and the rest.
fn split_reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    }
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}
