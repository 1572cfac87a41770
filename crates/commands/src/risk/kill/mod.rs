//! Kills that would hit the agent's own host, or processes that its session did not start.

mod search;
mod target;

use handrail_programs::{Rule, Trait};

use self::target::{Kill, Target};
use crate::line::{CommandLine, Place, Step};
use crate::objection::Objection;
use crate::processes::{Kin, RunningProcess};

/// Names that many unrelated processes share: runtimes, shells, and the hosts themselves.
const SHARED_NAMES: [&str; 33] = [
    "bash",
    "bun",
    "claude",
    "cmd",
    "code",
    "codex",
    "copilot",
    "cursor",
    "deno",
    "dotnet",
    "dsh",
    "electron",
    "gemini",
    "grok",
    "handrail",
    "java",
    "javaw",
    "kimi",
    "node",
    "nodejs",
    "opencode",
    "perl",
    "php",
    "pi",
    "powershell",
    "pwsh",
    "python",
    "python3",
    "pythonw",
    "qwen",
    "ruby",
    "sh",
    "zsh",
];
const INSTEAD: &str = "Stop only what you started: by its process id, by its port \
    (`lsof -ti:PORT -sTCP:LISTEN | xargs kill`), or with a pattern that fits nothing else. \
    Otherwise ask the user to stop it.";
const MAX_NAMED: usize = 3;
/// A longer command line is not cut, which could leave half a secret, but replaced by the program's name.
const MAX_SHOWN_BYTES: usize = 100;

/// The objection to a step, if it is too broad a kill.
pub(super) fn signalling(line: &CommandLine<'_>, step: &Step) -> Option<Objection> {
    if !step.is(Trait::Kills) || step.context.place == Place::Container {
        return None;
    }
    let kill = Kill::of(line, step)?;
    let mut hit = Vec::new();
    if line.disk(&step.context).is_some() && !kill.is_reload && !kill.targets.is_empty() {
        let table = line.machine.processes();
        hit.extend(kill.targets.iter().flat_map(|target| target.select(&table)).cloned());
        hit.retain(|process| process.kin != Kin::Started);
        hit.sort_by_key(|process| (process.kin, process.pid));
        hit.dedup_by_key(|process| process.pid);
    }
    let does = match (kill.targets.iter().find_map(breadth), hit.is_empty()) {
        (None, true) => return None,
        (None, false) => format!("would kill {}", describe(&hit)),
        (Some(breadth), true) => format!("kills {breadth}"),
        (Some(breadth), false) => format!("kills {breadth}, and here {}", describe(&hit)),
    };
    Some(Objection::new(Rule::BroadKill, does, INSTEAD))
}

/// What `target` takes in, if its text alone shows that to be too much.
fn breadth(target: &Target) -> Option<String> {
    match target {
        Target::Everything => Some("every process of the user".into()),
        Target::Parent => Some("the process that runs the agent's shell".into()),
        Target::Search(search) => {
            let name = SHARED_NAMES.iter().find(|name| search.takes_all_named(name))?;
            Some(format!("every `{name}` process, whoever started it"))
        }
        Target::Process(_) | Target::Group(_) => None,
    }
}

fn describe(processes: &[RunningProcess]) -> String {
    let one = |process: &RunningProcess| {
        let is_short = process.command.len() <= MAX_SHOWN_BYTES;
        let shown = if is_short { &process.command } else { &process.name };
        let whose = match process.kin {
            Kin::Host => "the agent's own host",
            Kin::AroundHost => "which the agent's host runs in",
            Kin::Stranger | Kin::Started => "which this session did not start",
        };
        format!("`{}` (pid {}, {whose})", shown.replace(char::is_control, " "), process.pid)
    };
    let mut named: Vec<String> = processes.iter().take(MAX_NAMED).map(one).collect();
    if processes.len() > MAX_NAMED {
        named.push(format!("{} more", processes.len() - MAX_NAMED));
    }
    named.join(" and ")
}
