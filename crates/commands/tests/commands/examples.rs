//! Runs the examples in the program files, and the advice that they give.

use handrail_core::{Dialect, Finding, Kind, ShellCall, Stdin};
use handrail_programs::{Case, Program, Rule, Style, Wait, with_examples};
use handrail_shell::quote;

use crate::findings;

/// An example as a call, with the least standard input on which its case fires.
pub fn call(program: &Program, case: &Case, mut example: &str) -> ShellCall {
    let mut call = ShellCall::default();
    call.traits.stdin = match case.waits() {
        Some(Wait::Input) => Stdin::Open,
        Some(Wait::Terminal | Wait::Pager | Wait::DefaultPager) => Stdin::Pty,
        _ => Stdin::Null,
    };
    if program.style == Style::Powershell && !program.names.iter().any(|name| name == "pwsh") {
        call.dialect = Dialect::PowerShell;
    }
    while let Some((prefix, rest)) = example.split_once(": ") {
        match prefix {
            "pty" => call.traits.stdin = Stdin::Pty,
            "open" => call.traits.stdin = Stdin::Open,
            "pwsh" => call.dialect = Dialect::PowerShell,
            "cmd" => call.dialect = Dialect::Cmd,
            "remote" => call.remote = Some("host".to_owned()),
            _ => break,
        }
        example = rest;
    }
    ShellCall { command: example.to_owned(), ..call }
}

/// The findings that a case's examples are about: hangs for a hang rule, the others for another rule.
fn relevant(case: &Case, call: &ShellCall) -> Vec<Finding> {
    let mut found = findings(call);
    found.retain(|finding| {
        case.rule.is_none() || (finding.kind == Kind::Hang) == case.waits().is_some()
    });
    found
}

/// The call itself, and the same behind wrappers that must change nothing.
fn disguises(call: &ShellCall) -> Vec<ShellCall> {
    let text = &call.command;
    let mut commands = vec![text.clone()];
    if call.dialect == Dialect::Bash {
        let quoted = quote(text, Dialect::Bash);
        commands.extend([
            format!("cd app && {text}"),
            format!("{{ {text}\n}}"),
            format!("sudo -n bash -c {quoted}"),
        ]);
    }
    commands.into_iter().map(|command| ShellCall { command, ..call.clone() }).collect()
}

/// Fails with every complaint that `check` has about any case.
fn for_each_case(check: impl Fn(&Program, &Case) -> Vec<String>) {
    let programs = with_examples();
    let cases =
        programs.iter().flat_map(|program| program.cases.iter().map(move |case| (program, case)));
    let named = |(program, case): (&Program, &Case)| {
        let name = program.names[0].clone();
        check(program, case).into_iter().map(move |complaint| format!("[{name}] {complaint}"))
    };
    let complaints: Vec<String> = cases.flat_map(named).collect();
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
}

#[test]
fn stopping_examples_are_stopped_under_their_rule() {
    for_each_case(|program, case| {
        let is_missed = |call: &ShellCall| {
            !relevant(case, call).iter().any(|finding| {
                case.rule.map_or(finding.kind != Kind::Error, |rule| finding.rule == rule.id())
            })
        };
        let missed = case.stops.iter().filter_map(|example| {
            disguises(&call(program, case, example)).into_iter().find(is_missed)
        });
        missed.map(|call| format!("not stopped: {:?}", call.command)).collect()
    });
}

#[test]
fn passing_examples_pass() {
    for_each_case(|program, case| {
        let stop = |call: ShellCall| {
            Some(format!("stopped by {}: {:?}", relevant(case, &call).first()?.rule, call.command))
        };
        case.passes
            .iter()
            .filter_map(|example| {
                disguises(&call(program, case, example)).into_iter().find_map(stop)
            })
            .collect()
    });
}

#[test]
fn every_suggested_command_passes() {
    for_each_case(|program, case| {
        let mut complaints = Vec::new();
        for call in case.stops.iter().map(|example| call(program, case, example)) {
            for finding in relevant(case, &call) {
                let suggestions = finding
                    .instead
                    .split('`')
                    .skip(1)
                    .step_by(2)
                    .filter(|text| !text.starts_with('-'));
                for suggestion in suggestions {
                    let again =
                        findings(&ShellCall { command: suggestion.to_owned(), ..call.clone() });
                    // Advice about a hang cannot make a destructive command harmless.
                    let is_fault = |again: &&Finding| {
                        let repeats =
                            finding.invocation().is_some_and(|it| suggestion.contains(it.typed()));
                        again.kind == finding.kind || (!repeats && again.kind != Kind::Hang)
                    };
                    complaints.extend(
                        again.iter().find(is_fault).map(|again| {
                            format!("advice stopped by {}: {suggestion:?}", again.rule)
                        }),
                    );
                }
            }
        }
        complaints.dedup();
        complaints
    });
}

#[test]
fn every_hang_rule_has_examples() {
    let programs = with_examples();
    let is_used = |rule: &&Rule| {
        programs.iter().flat_map(|program| &program.cases).any(|case| case.rule == Some(**rule))
    };
    let unused: Vec<&Rule> =
        Rule::ALL.iter().filter(|rule| rule.usual_wait().is_some() && !is_used(rule)).collect();
    assert_eq!(unused, [] as [&Rule; 0]);
}
