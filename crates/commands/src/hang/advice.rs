//! What a hang's refusal says: why the command waits, and what to run instead on this host.

use handrail_core::Dialect;
use handrail_programs::{Case, Rule, Trait, Wait};

use super::{Waiting, wait_loop};
use crate::line::{CommandLine, Job, Step};
use crate::objection::Objection;

/// Says what the step does, and what to do instead.
pub(super) fn explain(line: &CommandLine<'_>, waiting: Waiting<'_>) -> Objection {
    let Waiting { step, rule, case, wait } = waiting;
    if wait_loop::finds_itself(line, step) {
        return Objection::new(rule, wait_loop::DOES, wait_loop::INSTEAD);
    }
    let does = match case {
        Some(Case { why: Some(why), .. }) => why.clone(),
        None if step.usage.is_some() && !step.is(Trait::Opaque) => rule.summary().to_owned(),
        None if rule == Rule::Endless => "loops with no `break` or `exit` to end it".to_owned(),
        None => format!("{}, to judge by its name", rule.summary()),
        Some(_) => rule.summary().to_owned(),
    };
    let own = case.and_then(|case| case.instead.as_deref()).unwrap_or_default();
    if wait != Wait::Forever {
        return Objection::new(rule, does, own);
    }
    if step.context.job == Job::Spawned {
        let does = format!("{does}, and holds the call open through the handles that it inherits");
        let instead = "Leave out `-NoNewWindow` and the `-RedirectStandard` options, and let the program write its own log.";
        return Objection::new(rule, does, instead);
    }
    let command = runnable(line, step);
    if step.context.job == Job::Background {
        let does = format!("{does}, and holds the call open through its output even under `&`");
        let instead = format!("Redirect its output: `{}`.", detached(&command));
        return Objection::new(rule, does, instead);
    }
    let general = bound_or_detach(line, &command, rule);
    Objection::new(rule, does, format!("{own} To keep it running, {general}").trim_start())
}

fn bound_or_detach(line: &CommandLine<'_>, command: &str, rule: Rule) -> String {
    let traits = &line.call.traits;
    let is_bash = line.call.dialect == Dialect::Bash;
    let detach = match traits.background_argument {
        Some(argument) => format!("repeat the call with the argument {argument}"),
        None if is_bash => format!("start it as `{}`", detached(command)),
        None => format!("start it as `Start-Job {{ {command} }}`"),
    };
    let then = if rule == Rule::Server {
        ", then probe it (with curl, say)"
    } else {
        ", then read its output"
    };
    let bound = match traits.timeout_argument {
        _ if is_bash => format!(" For a short look, run `timeout 20 {command}`."),
        // On Windows, `timeout` only sleeps.
        Some(argument) => format!(" For a short look, set the call's {argument} argument."),
        None => String::new(),
    };
    format!("{detach}{then}.{bound}")
}

fn detached(command: &str) -> String {
    format!("nohup {command} > /tmp/job.log 2>&1 &")
}

/// The offending command in a form that `timeout` and `nohup` can start.
fn runnable(line: &CommandLine<'_>, step: &Step) -> String {
    const LONGEST: usize = 200;
    let typed = line.typed(&step.context);
    let first = typed.split_whitespace().next().unwrap_or_default();
    if typed.len() > LONGEST || typed.contains(['\n', '`']) {
        "COMMAND".to_owned()
    } else if line.call.dialect != Dialect::Bash {
        typed.to_owned()
    } else if matches!(
        first,
        "while" | "until" | "for" | "eval" | "exec" | "source" | "." | "command"
    ) {
        format!("bash -c {}", handrail_shell::quote(typed, Dialect::Bash))
    } else if first.contains('=') {
        format!("env {typed}")
    } else {
        typed.to_owned()
    }
}
