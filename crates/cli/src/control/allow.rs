//! `handrail allow`.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use handrail_guard::Allowance;
use handrail_guard::text::escaped;
use handrail_runtime::{Paths, Permissions};

use super::why::Stop;
use super::{agrees, current_project, has_terminal, marked, table};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The command, quoted as one argument, or a file's path [default: what was stopped last]
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
    /// Let each `*` in it stand for any text
    #[arg(long, requires = "command")]
    pattern: bool,
    /// List what is allowed, in every project
    #[arg(long, conflicts_with_all = ["command", "remove"])]
    list: bool,
    /// Withdraw an allowance, given by its number in the list or by its text
    #[arg(long, visible_alias = "withdraw", value_name = "N", conflicts_with = "command")]
    remove: Option<String>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        let paths = Paths::from_env()?;
        if self.list {
            return Ok(list(&Permissions::read(&paths).allowances));
        }
        if let Some(wanted) = &self.remove {
            return remove(&paths, wanted);
        }
        let project = current_project()?;
        let texts = match self.command.join(" ").trim() {
            "" => last_stopped(&project)?,
            text => vec![text.to_owned()],
        };
        let mut lines = Vec::new();
        for text in texts {
            ensure!(
                !self.pattern || !text.starts_with('*'),
                "a pattern must start with a program or a path"
            );
            let allowance = Allowance { project: project.clone(), text, is_pattern: self.pattern };
            lines.push(format!("Allowed in {}: {}", project.display(), describe(&allowance)));
            Permissions::update(&paths, |permissions| {
                if !permissions.allowances.contains(&allowance) {
                    permissions.allowances.push(allowance);
                }
            })?;
        }
        Ok(lines.join("\n")
            + "\n`handrail allow --list` shows what is allowed, and `--remove N` withdraws it.")
    }
}

/// The person did not type these, so they are asked first.
fn last_stopped(project: &Path) -> anyhow::Result<Vec<String>> {
    ensure!(has_terminal(), "name the command to allow, or run this in a terminal");
    let stop = Stop::find(Some(project), 1)?
        .context("nothing has been stopped in this project; name the command to allow")?;
    let texts = stop.allowable();
    ensure!(
        !texts.is_empty(),
        "the last stop cannot be allowed this way; `handrail why` says what can be done"
    );
    for text in &texts {
        eprintln!("{}", marked(text));
    }
    ensure!(agrees("Always allow this in this project?")?, "nothing was allowed");
    Ok(texts)
}

fn list(allowances: &[Allowance]) -> String {
    if allowances.is_empty() {
        return "Nothing is allowed. `handrail allow COMMAND` allows a command in the current project.".into();
    }
    table((1..).zip(allowances).map(|(number, allowance)| {
        let project = escaped(&allowance.project.to_string_lossy()).into();
        [number.to_string(), project, describe(allowance)]
    }))
}

fn remove(paths: &Paths, wanted: &str) -> anyhow::Result<String> {
    let project = current_project().ok();
    let is_wanted = |(number, allowance): &(usize, &Allowance)| {
        number.to_string() == wanted
            || (allowance.text == wanted && Some(&allowance.project) == project.as_ref())
    };
    let removed = Permissions::update(paths, |permissions| {
        let (number, _) = (1..).zip(&permissions.allowances).find(is_wanted)?;
        Some(permissions.allowances.remove(number - 1))
    })?;
    let Some(removed) = removed else {
        bail!("there is no allowance `{}`; `handrail allow --list` shows them", escaped(wanted));
    };
    Ok(format!("No longer allowed in {}: {}", removed.project.display(), describe(&removed)))
}

fn describe(allowance: &Allowance) -> String {
    let kind = if allowance.is_pattern { " (a pattern)" } else { "" };
    format!("{}{kind}", escaped(&allowance.text))
}
