//! What may run on a host: its own lists and lint, and the guard's verdict. Nothing here asks, records or connects.

mod lint;
mod lists;
mod proposal;

use handrail_commands::{Command, Reading, Unseen};
use handrail_core::{Action, Decision, Dialect, Explanation, Kind, ShellCall, ShellTraits, Stdin};
use handrail_runtime::Runtime;
use handrail_shell::{Scope, Script};
use handrail_ssh::{RemoteShell, Target, Transport};
use regex_lite::Regex;

pub use self::lint::{Lint, LintMode};
pub use self::lists::Lists;
pub use self::proposal::{Manner, Proposal, Typing};
use crate::failure::{Code, Failure};

/// The rule of a finding that comes from `approvalPatterns`.
pub const PATTERN_RULE: &str = "approval-pattern";
/// Hang rules about questions, which `session write` can answer unless the call's own timeout holds it.
const ANSWERABLE: &[&str] = &["prompt", "tty-prompt", "login", "stdin", "repl"];

/// One host's rules.
#[derive(Debug)]
pub struct Policy {
    pub lists: Lists,
    pub approval: ApprovalMode,
    /// Commands that need approval besides those that the guard holds.
    pub approval_patterns: Vec<Regex>,
    /// Commands that need none.
    pub exempt_patterns: Vec<Regex>,
    pub lint: LintMode,
}

/// Whether a person is asked about destructive commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApprovalMode {
    AskDestructive,
    Auto,
}

/// What stands between a call that is not refused and its running.
#[derive(Debug, Default)]
pub struct Review {
    /// What a person would be approving.
    pub subject: String,
    /// Findings that need a person's yes.
    pub held: Vec<Explanation>,
    /// Findings that the agent is only told of.
    pub warnings: Vec<Explanation>,
    pub lint: Vec<Lint>,
    /// The input is read by a shell, so it is commands rather than data.
    pub input_runs: bool,
}

impl Review {
    /// Takes in the findings of the guard that `applies` accepts. One that blocks ends the review.
    pub fn take(
        &mut self,
        decision: Decision,
        applies: impl Fn(&Explanation) -> bool,
    ) -> Result<(), Failure> {
        // In observe mode there are findings but no action.
        let Some(strictest) = decision.action else { return Ok(()) };
        let mut blocked = Vec::new();
        for finding in decision.findings.into_iter().filter(applies) {
            let group = match finding.action.min(strictest) {
                Action::Block => &mut blocked,
                Action::Confirm => &mut self.held,
                Action::Warn => &mut self.warnings,
            };
            if !group.iter().any(|other| is_same(other, &finding)) {
                group.push(finding);
            }
        }
        if blocked.is_empty() { Ok(()) } else { Err(refusal(&blocked)) }
    }
}

/// The rules of one host, ready to be applied.
pub struct Reviewer<'a> {
    pub runtime: &'a Runtime,
    pub policy: &'a Policy,
    pub target: &'a Target,
}

/// Shell text and the commands in it.
struct Line<'a> {
    text: &'a str,
    script: Script,
    /// Wrappers, and what they start, included.
    commands: Vec<Command>,
}

impl Reviewer<'_> {
    /// Reviews a command.
    pub fn command(&self, proposal: &Proposal) -> Result<Review, Failure> {
        let mut review = Review { subject: proposal.equivalent(), ..Review::default() };
        let verdicts = self.verdicts(&review.subject, proposal.manner)?;
        let line = self.read(&proposal.text)?;
        self.policy.lists.check(&line, proposal.is_listed)?;
        self.hold_by_pattern(&line, &mut review);
        if let Some(input) = &proposal.input {
            review.input_runs = self.feeds_a_shell(&line, input)?;
            self.check_input(input, &mut review)?;
        }
        if proposal.is_linted && self.target.remote_shell != RemoteShell::Other {
            review.lint = self.lint(&line.script)?;
        }
        for verdict in verdicts {
            review.take(verdict, |finding| self.applies(finding, proposal.manner))?;
        }
        Ok(review)
    }

    /// Reviews text that is typed into a session.
    pub fn typing(&self, typing: &Typing) -> Result<Review, Failure> {
        // Whatever runs, the text may reach a shell: one that the command starts, or the session's own once it ends.
        let may_be_an_answer = typing.running.is_some();
        let mut review = self.command(&Proposal {
            manner: if may_be_an_answer {
                Manner::Job
            } else {
                Manner::Session { has_timeout: false }
            },
            is_listed: typing.has_own_shell,
            is_linted: false,
            ..Proposal::shell(&typing.text)
        })?;
        review.input_runs = !may_be_an_answer;
        let Some(running) = &typing.running else { return Ok(review) };

        review.subject = proposal::with_input(running, &typing.text);
        let known: Vec<Explanation> =
            self.verdicts(running, Manner::Job)?.into_iter().flat_map(|v| v.findings).collect();
        for verdict in self.verdicts(&review.subject, Manner::Job)? {
            let is_new = |finding: &Explanation| !known.iter().any(|other| is_same(other, finding));
            review
                .take(verdict, |finding| is_new(finding) && self.applies(finding, Manner::Job))?;
        }
        review.input_runs = self.feeds_a_shell(&self.read(running)?, &typing.text)?;
        if review.input_runs {
            self.policy.lists.check(&self.read(&typing.text)?, true)?;
        }
        Ok(review)
    }

    /// The guard's decision in each language that the host's shell may speak.
    ///
    /// This comes before any parsing of our own, since the guard tries suspect text under a deadline.
    fn verdicts(&self, text: &str, manner: Manner) -> Result<Vec<Decision>, Failure> {
        let judge = |dialect: &Dialect| {
            let decision = self.runtime.check_remote(&self.call(text, *dialect, manner));
            let unreadable =
                decision.findings.iter().find(|finding| finding.kind == Kind::Error).cloned();
            unreadable.map_or(Ok(decision), |finding| Err(refusal(&[finding])))
        };
        self.dialects().iter().map(judge).collect()
    }

    fn dialects(&self) -> &'static [Dialect] {
        match self.target.remote_shell {
            RemoteShell::Auto | RemoteShell::Posix => &[Dialect::Bash],
            RemoteShell::Other => &[Dialect::PowerShell, Dialect::Cmd, Dialect::Bash],
        }
    }

    fn call(&self, text: &str, dialect: Dialect, manner: Manner) -> ShellCall {
        let in_our_shell =
            matches!(manner, Manner::Session { .. }) || self.target.transport == Transport::Shell;
        let traits = ShellTraits {
            stdin: if in_our_shell || self.target.pty { Stdin::Pty } else { Stdin::Null },
            pager_disabled: in_our_shell,
            job_holds_output: !in_our_shell,
            background_argument: Some("background: true"),
            timeout_argument: Some("timeout"),
            ..ShellTraits::default()
        };
        ShellCall {
            command: text.to_owned(),
            dialect,
            cwd: None,
            remote: Some(self.target.name.clone()),
            timeout: matches!(
                manner,
                Manner::Once { has_timeout: true } | Manner::Session { has_timeout: true }
            ),
            background: manner == Manner::Job,
            traits,
        }
    }

    fn read<'t>(&self, text: &'t str) -> Result<Line<'t>, Failure> {
        let call = self.call(text, self.dialects()[0], Manner::Job);
        let commands = Reading::new(&call, &Unseen)
            .map_err(|finding| {
                refusal(&[handrail_runtime::explain(self.runtime.redactor(), &finding)])
            })?
            .commands();
        let script =
            handrail_shell::parse(text, call.dialect, &Scope::default()).map_err(|_| {
                Failure::invalid("the command is too large or too deeply nested to check")
            })?;
        Ok(Line { text, script, commands })
    }

    fn feeds_a_shell(&self, line: &Line<'_>, input: &str) -> Result<bool, Failure> {
        Ok(self.read(&proposal::with_input(line.text, input))?.commands.len() > line.commands.len())
    }

    fn check_input(&self, input: &str, review: &mut Review) -> Result<(), Failure> {
        let data = Line { text: input, script: Script::default(), commands: Vec::new() };
        let line = if review.input_runs { self.read(input)? } else { data };
        self.hold_by_pattern(&line, review);
        self.policy.lists.check(&line, review.input_runs)
    }

    /// Whether a finding stands, given what the host's settings and this server take care of.
    fn applies(&self, finding: &Explanation, manner: Manner) -> bool {
        match (finding.kind, finding.action) {
            (Kind::Hang, _) if ANSWERABLE.contains(&&*finding.rule) => {
                let is_answered =
                    self.target.sudo_password.is_some() && finding.command.starts_with("sudo ");
                !(is_answered || manner == Manner::Session { has_timeout: false })
            }
            (Kind::Destructive, Action::Confirm) if self.policy.approval == ApprovalMode::Auto => {
                false
            }
            (Kind::Destructive | Kind::Secret, Action::Confirm) => {
                // One finding can stand for a whole nested script, so a pattern for `a` would free `sh -c 'a; b'`.
                finding.why.starts_with("It runs `") || !self.is_exempt(&finding.command)
            }
            _ => true,
        }
    }

    fn is_exempt(&self, command: &str) -> bool {
        lists::permitted_part(&self.policy.exempt_patterns, command).is_some()
    }

    fn hold_by_pattern(&self, line: &Line<'_>, review: &mut Review) {
        if self.policy.approval == ApprovalMode::Auto {
            return;
        }
        for pattern in &self.policy.approval_patterns {
            let mut matches: Vec<&str> =
                line.parts().filter(|part| pattern.is_match(part)).collect();
            let spans_commands = matches.is_empty() && pattern.is_match(line.text);
            matches.retain(|part| !self.is_exempt(part));
            if let Some(command) = matches.first().copied().or(spans_commands.then_some(line.text))
            {
                let why = format!("It matches `{pattern}` in this host's approvalPatterns.");
                let finding = handrail_runtime::explain(
                    self.runtime.redactor(),
                    &handrail_core::Finding::new(
                        PATTERN_RULE,
                        Kind::Custom,
                        Action::Confirm,
                        why,
                        "Ask the user.",
                    ),
                );
                review.held.push(Explanation { command: command.to_owned(), ..finding });
            }
        }
    }

    fn lint(&self, script: &Script) -> Result<Vec<Lint>, Failure> {
        let findings =
            if self.policy.lint == LintMode::Off { Vec::new() } else { lint::lint(script) };
        if self.policy.lint == LintMode::Strict && findings.iter().any(|finding| finding.is_error) {
            let lines: Vec<String> = findings.iter().map(Lint::to_string).collect();
            return Err(Failure::new(
                Code::Lint,
                format!("The command was not run:\n{}", lines.join("\n")),
            ));
        }
        Ok(findings)
    }
}

impl Line<'_> {
    /// Each command as it is written, and as it would be started.
    fn parts(&self) -> impl Iterator<Item = &str> {
        let written = self
            .script
            .invocations
            .iter()
            .filter_map(|call| self.text.get(call.span.start..call.span.end));
        written.chain(self.commands.iter().map(|command| command.text.as_str()))
    }
}

fn is_same(a: &Explanation, b: &Explanation) -> bool {
    a.rule == b.rule && a.command == b.command && a.why == b.why
}

/// A finding in one line, for the agent.
pub fn describe(finding: &Explanation) -> String {
    let command = if finding.command.is_empty() {
        String::new()
    } else {
        format!(" `{}`:", excerpt(&finding.command, 200))
    };
    format!("[{}]{command} {} {}", finding.rule, finding.why, finding.instead)
}

fn refusal(findings: &[Explanation]) -> Failure {
    let lines: Vec<String> = findings.iter().map(describe).collect();
    Failure::invalid(format!("Handrail did not run this.\n{}", lines.join("\n")))
}

/// `text` on one line, cut to `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut characters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() { start + "…" } else { start }
}
