//! Processes chosen by name or pattern, as each program spells that.

use handrail_programs::matches;
use handrail_shell::Word;
use regex_lite::{Regex, RegexBuilder};

use super::target::Target;
use crate::processes::RunningProcess;

/// The options of `pgrep` that take a value and leave the search broad.
const VALUE_LETTERS: [char; 4] = ['d', 'u', 'U', 'G'];
/// The filters of `taskkill` that nearly all of a user's processes pass.
const BROAD_FILTERS: &str = "{username eq *,status eq running,imagename ne *,pid ne *,pid g? 0}";

/// Processes chosen by a pattern.
pub(super) struct Search {
    pattern: Regex,
    /// The pattern as it was written.
    text: String,
    in_command_line: bool,
    only: Option<Age>,
}

#[derive(Clone, Copy)]
enum Age {
    Oldest,
    Newest,
}

impl Search {
    fn matching(pattern: &str, ignores_case: bool) -> Option<Self> {
        let compiled = RegexBuilder::new(pattern).case_insensitive(ignores_case).build().ok()?;
        Some(Self { pattern: compiled, text: pattern.into(), in_command_line: false, only: None })
    }

    /// Whether it takes every process of the program `name`, or of a version such as `python3.12`.
    pub fn takes_all_named(&self, name: &str) -> bool {
        let unversioned = self.text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        self.only.is_none() && (self.pattern.is_match(name) || unversioned == name)
    }

    pub fn select<'a>(&self, table: &'a [RunningProcess]) -> Vec<&'a RunningProcess> {
        let matches = table.iter().filter(|process| {
            let text = if self.in_command_line { &process.command } else { &process.name };
            self.pattern.is_match(text)
        });
        match self.only {
            Some(Age::Oldest) => matches.take(1).collect(),
            Some(Age::Newest) => matches.rev().take(1).collect(),
            None => matches.collect(),
        }
    }
}

/// `pgrep` and `pkill`.
pub(super) fn pgrep(arguments: &[&Word]) -> Option<Target> {
    let mut flags = String::new();
    let mut pattern = None;
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let Some(letters) = option_letters(&word.text) else {
            pattern = Some(word);
            continue;
        };
        // A letter that takes a value ends its group, and the value may be the next word.
        let own = letters.split_inclusive(VALUE_LETTERS).next().unwrap_or_default();
        if own == letters && own.ends_with(VALUE_LETTERS) {
            words.next();
        }
        flags.push_str(own);
    }
    // By parent, group, session, terminal or pid file: the ways to reach one's own.
    if flags.contains(['P', 'g', 's', 't', 'F']) {
        return None;
    }
    if flags.contains('v') || (pattern.is_none() && flags.contains(['u', 'U', 'G'])) {
        return Some(Target::Everything);
    }
    let text = pattern?.known_pattern()?;
    let whole = if flags.contains('x') { format!("^(?:{text})$") } else { text.to_owned() };
    let mut search = Search::matching(&whole, flags.contains('i'))?;
    search.text = text.into();
    search.in_command_line = flags.contains('f');
    if flags.contains('n') {
        search.only = Some(Age::Newest);
    } else if flags.contains('o') {
        search.only = Some(Age::Oldest);
    }
    Some(Target::Search(search))
}

/// The short options of `pgrep` that `word` stands for; none if it is an operand.
fn option_letters(word: &str) -> Option<&str> {
    let Some(long) = word.strip_prefix("--") else { return word.strip_prefix('-') };
    Some(match long.split('=').next().unwrap_or(long) {
        "full" => "f",
        "exact" => "x",
        "ignore-case" => "i",
        "newest" => "n",
        "oldest" => "o",
        "inverse" => "v",
        // Something must follow the letter if its value is attached.
        "euid" | "uid" | "group" if long.contains('=') => "u=",
        "euid" | "uid" | "group" => "u",
        "parent" | "pgroup" | "session" | "terminal" | "pidfile" => "P",
        _ => "",
    })
}

/// `grep` over the output of `ps`.
pub(super) fn grep(arguments: &[&Word], ignores_case: bool) -> Option<Target> {
    let pattern = operands(arguments).next()?.known_pattern()?;
    let search = Search::matching(pattern, ignores_case)?;
    Some(Target::Search(Search { in_command_line: true, ..search }))
}

/// `killall` and `skill`.
pub(super) fn killall(arguments: &[&Word]) -> Vec<Target> {
    let mut names = Vec::new();
    let mut words = arguments.iter();
    while let Some(&word) = words.next() {
        if ["-u", "--user", "-o", "-y", "-t"].contains(&word.text.as_str()) {
            words.next();
        } else if !word.text.starts_with('-') {
            names.push(word);
        }
    }
    if names.is_empty() && arguments.iter().any(|word| matches("{-u,--user}*", &word.text)) {
        return vec![Target::Everything];
    }
    if has_option(arguments, &["-r", "--regexp", "-m"]) {
        let searches = names.iter().filter_map(|it| Search::matching(it.known_pattern()?, false));
        return searches.map(Target::Search).collect();
    }
    by_names(&names)
}

pub(super) fn taskkill(arguments: &[&Word]) -> Vec<Target> {
    let mut targets = Vec::new();
    let mut has_broad_filter = false;
    for pair in arguments.windows(2) {
        let value = pair[1].known_pattern().unwrap_or_default().to_lowercase();
        // Git Bash wants the slash doubled.
        match pair[0].text.trim_start_matches(['/', '-']).to_lowercase().as_str() {
            "im" => targets.extend(named(&value)),
            "fi" if matches(BROAD_FILTERS, &pair[1].text) => has_broad_filter = true,
            "fi" => match value.strip_prefix("imagename eq ") {
                Some(name) => targets.extend(named(name)),
                // Any other filter narrows it down.
                None => return Vec::new(),
            },
            _ => {}
        }
    }
    let chooses_processes = arguments.iter().any(|word| matches("{/,//,-}{im,pid}", &word.text));
    if has_broad_filter && targets.is_empty() && !chooses_processes {
        targets.push(Target::Everything);
    }
    targets
}

/// What `ps` lists, if that is more than the processes of one terminal, parent or number.
pub(super) fn ps(arguments: &[&Word]) -> Vec<Target> {
    if let Some(names) = arguments.iter().skip_while(|word| word.text != "-C").nth(1) {
        return by_names(&[names]);
    }
    let has = |pattern| arguments.iter().any(|word| matches(pattern, &word.text));
    // Options without a dash come first.
    let lists_all = has("{-a,-e,-fe,-u,-fu,--user}*")
        || arguments.first().is_some_and(|word| matches("{x,ax,ux,aux}*", &word.text));
    if lists_all && !has("{-p,--pid,--ppid}*") { vec![Target::Everything] } else { Vec::new() }
}

/// `pidof`, `Get-Process` and `Stop-Process`, whose operands are programs' names.
pub(super) fn by_names(arguments: &[&Word]) -> Vec<Target> {
    let names = operands(arguments).filter_map(Word::known_pattern);
    names.flat_map(|names| names.split(',')).filter_map(named).collect()
}

/// A program's whole name, in which `*` stands for anything.
fn named(name: &str) -> Option<Target> {
    let lower = name.to_lowercase();
    let plain = lower.strip_suffix(".exe").unwrap_or(&lower);
    let pattern = format!("^{}$", regex_lite::escape(plain).replace(r"\*", ".*"));
    Some(Target::Search(Search { text: plain.into(), ..Search::matching(&pattern, true)? }))
}

fn operands<'a>(arguments: &[&'a Word]) -> impl Iterator<Item = &'a Word> {
    arguments.iter().copied().filter(|word| !word.text.starts_with('-'))
}

pub(super) fn has_option(arguments: &[&Word], options: &[&str]) -> bool {
    arguments.iter().any(|word| options.contains(&word.text.to_lowercase().as_str()))
}
