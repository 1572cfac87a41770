//! `handrail pause` and `resume`.

use std::time::Duration;

use anyhow::ensure;
use handrail_runtime::{Paths, Pause, Permissions, now};

use super::current_project;

const LONGEST: Duration = Duration::from_hours(24);

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// How long, such as 10m or 2h; a day at most
    #[arg(value_parser = humantime::parse_duration)]
    duration: Duration,
    /// Pause only in the current project
    #[arg(long)]
    here: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        ensure!(
            self.duration <= LONGEST,
            "a pause lasts a day at most; `handrail mode observe` has no end"
        );
        let project = if self.here { Some(current_project()?) } else { None };
        let place =
            project.as_ref().map_or("everywhere".into(), |root| format!("in {}", root.display()));
        Permissions::update(&Paths::from_env()?, |permissions| {
            permissions.pauses.retain(|pause| pause.project != project);
            permissions.pauses.push(Pause { project, until: now() + self.duration.as_secs() });
        })?;
        Ok(format!(
            "Paused {place} for {}. Calls are not stopped, but secrets are still masked and work is still saved.\n\
             `handrail resume` ends the pause early.",
            humantime::format_duration(self.duration)
        ))
    }
}

pub fn resume() -> anyhow::Result<String> {
    let ended = Permissions::update(&Paths::from_env()?, |permissions| {
        std::mem::take(&mut permissions.pauses)
    })?;
    Ok(if ended.is_empty() { "Handrail was not paused." } else { "The pause has ended." }.into())
}
