//! What a kill is aimed at.
//!
//! The arguments are read here and not by the option parser, which would take `-HUP` for three options.

use handrail_core::Dialect;
use handrail_shell::{HoleKind, Word};

use super::search::{self, Search, has_option};
use crate::line::{CommandLine, Step, join};
use crate::processes::RunningProcess;

/// Signals that end no process.
const HARMLESS_SIGNALS: [&str; 6] = ["0", "CHLD", "CONT", "INFO", "URG", "WINCH"];
/// Signals that ask a server to read its settings again.
const RELOAD_SIGNALS: [&str; 4] = ["1", "HUP", "USR1", "USR2"];
const OTHER_SIGNALS: [&str; 9] =
    ["ABRT", "ALRM", "INT", "KILL", "PIPE", "QUIT", "STOP", "TERM", "TSTP"];
/// How far back the command that found the process ids is looked for.
const REACH: usize = 64;

pub(super) struct Kill {
    pub targets: Vec<Target>,
    pub is_reload: bool,
}

pub(super) enum Target {
    Everything,
    /// The shell's parent.
    Parent,
    Process(u32),
    Group(u32),
    Search(Search),
}

impl Kill {
    /// None if it ends nothing.
    pub fn of(line: &CommandLine<'_>, step: &Step) -> Option<Self> {
        let is_powershell = step.context.dialect == Dialect::PowerShell;
        let (signal, arguments) = split_signal(&step.name, step.words.get(1..)?);
        if HARMLESS_SIGNALS.contains(&signal.as_str()) {
            return None;
        }
        // A request for help has no case.
        if step.cases.is_empty() {
            return None;
        }
        let mut targets = match step.name.as_str() {
            "pkill" => search::pgrep(&arguments).into_iter().collect(),
            "killall" | "skill" => search::killall(&arguments),
            "killall5" | "slay" => vec![Target::Everything],
            "taskkill" => search::taskkill(&arguments),
            "kill" if !is_powershell => kill(line, step, &arguments),
            _ if has_option(&arguments, &["-whatif"]) => return None,
            _ => search::by_names(&arguments),
        };
        targets.extend(piped(line, step));
        Some(Self { targets, is_reload: RELOAD_SIGNALS.contains(&signal.as_str()) })
    }
}

impl Target {
    /// The processes that it takes from `table`, which has the oldest first.
    pub fn select<'a>(&self, table: &'a [RunningProcess]) -> Vec<&'a RunningProcess> {
        match self {
            Self::Everything | Self::Parent => Vec::new(),
            Self::Process(pid) => table.iter().filter(|process| process.pid == *pid).collect(),
            Self::Group(group) => table.iter().filter(|process| process.group == *group).collect(),
            Self::Search(search) => search.select(table),
        }
    }
}

/// The signal's name without `SIG`, or its number, and the other arguments.
fn split_signal<'a>(program: &str, arguments: &'a [Word]) -> (String, Vec<&'a Word>) {
    let plain = |signal: &str| signal.to_uppercase().trim_start_matches("SIG").to_owned();
    let is_signal = |name: &String| {
        let mut names = HARMLESS_SIGNALS.iter().chain(&RELOAD_SIGNALS).chain(&OTHER_SIGNALS);
        name.parse::<u8>().is_ok() || names.any(|known| known == name)
    };
    let mut signal = None;
    let mut others = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let text = word.text.as_str();
        let names_signal = text == "--signal"
            || (text == "-s" && program != "pkill")
            || (text == "-n" && program == "kill");
        if signal.is_some() || others.iter().any(|word: &&Word| word.text == "--") {
            others.push(word);
        } else if names_signal {
            signal = words.next().map(|word| plain(&word.text));
        } else if let Some(name) =
            text.strip_prefix("--signal=").or(text.strip_prefix('-')).map(plain)
            && is_signal(&name)
        {
            signal = Some(name);
        } else {
            others.push(word);
        }
    }
    (signal.unwrap_or_default(), others)
}

fn kill(line: &CommandLine<'_>, step: &Step, arguments: &[&Word]) -> Vec<Target> {
    if has_option(arguments, &["-l"]) {
        return Vec::new();
    }
    // In a script file, the parent is whatever started the script.
    let is_on_line = step.context.source.is_none();
    let mut targets = Vec::new();
    for word in arguments {
        match word.holes.first().map(|hole| &hole.kind) {
            None => targets.extend(match word.text.parse::<i64>() {
                Ok(-1) => Some(Target::Everything),
                Ok(group @ ..0) => group.unsigned_abs().try_into().ok().map(Target::Group),
                Ok(pid) => pid.try_into().ok().map(Target::Process),
                Err(_) => None,
            }),
            Some(HoleKind::Variable { name, .. }) if is_on_line && name == "PPID" => {
                targets.push(Target::Parent);
            }
            Some(HoleKind::Output(words)) => {
                let mut earlier = line.before(step, REACH);
                if let Some(first) = earlier.find(|step| join(&step.words) == join(words)) {
                    targets.extend(found_by(std::iter::once(first).chain(line.downstream(first))));
                }
            }
            Some(_) => {}
        }
    }
    targets
}

/// What reaches a kill through a pipe: by way of `xargs`, or in PowerShell directly.
fn piped(line: &CommandLine<'_>, step: &Step) -> Vec<Target> {
    let mut wrappers = line.before(step, REACH).take_while(|step| step.is_wrapper);
    let receiver = wrappers.find(|step| step.name == "xargs").unwrap_or(step);
    let mut pipeline: Vec<&Step> = line.upstream(&receiver.context).collect();
    pipeline.reverse();
    found_by(pipeline.into_iter())
}

/// The processes whose ids a pipeline prints. None if a filter narrows them in a way that is not followed.
fn found_by<'a>(pipeline: impl Iterator<Item = &'a Step>) -> Vec<Target> {
    let mut targets = Vec::new();
    let mut has_table = false;
    for step in pipeline {
        let arguments: Vec<&Word> = step.words.iter().skip(1).collect();
        let is_powershell = step.context.dialect == Dialect::PowerShell;
        match step.name.as_str() {
            "pgrep" => targets.extend(search::pgrep(&arguments)),
            "pidof" => targets.extend(search::by_names(&arguments)),
            "get-process" | "gps" | "ps" if is_powershell && arguments.is_empty() => {
                targets.push(Target::Everything);
            }
            "get-process" | "gps" | "ps" if is_powershell => {
                targets.extend(search::by_names(&arguments));
            }
            "ps" => {
                has_table = true;
                targets = search::ps(&arguments);
            }
            "grep" | "egrep" if step.has_any("-v") && excludes_only_itself(step) => {}
            "grep" | "egrep" if has_table && !step.has_any("-v") => {
                has_table = false;
                targets = search::grep(&arguments, step.has_any("-i")).into_iter().collect();
            }
            "awk" if !arguments.iter().any(|word| word.text.contains(['/', '~', '='])) => {
                if has_table && !prints_every_row(step) {
                    targets.clear();
                }
            }
            "cut" | "sort" | "tr" | "uniq" | "xargs" => {}
            _ => return Vec::new(),
        }
    }
    targets
}

fn excludes_only_itself(grep: &Step) -> bool {
    grep.words.last().is_some_and(|word| word.text == "grep")
}

/// Whether an awk program prints one column of all rows, or of all but the heading.
fn prints_every_row(awk: &Step) -> bool {
    let Some(program) = awk.words.last() else { return false };
    let program = program.text.replace(' ', "");
    let column = program.trim_start_matches("NR>1").strip_prefix("{print$");
    column.is_some_and(|column| column.trim_end_matches([';', '}']).parse::<u8>().is_ok())
}
