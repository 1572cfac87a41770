//! `handrail trust`.

use anyhow::{Context, ensure};
use handrail_runtime::{ConfigFile, Paths, Permissions, TrustedFile};

use super::{agrees, config_file, current_project, has_terminal, marked};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Stop applying the project's file
    #[arg(long, visible_alias = "remove")]
    withdraw: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        let (paths, project) = (Paths::from_env()?, current_project()?);
        let mut accepted = None;
        let mut report = format!("No settings of {} are in force.", project.display());
        if !self.withdraw {
            let file = ConfigFile::of_team(&project)?;
            let path = file.path.display();
            let text = file.text.clone().with_context(|| format!("there is no {path}"))?;
            // A file that does not go with the user's own would refuse every call.
            config_file()?.parse_with(&[file.team_settings()?])?;
            let lines: Vec<_> = text.lines().map(marked).collect();
            report = format!("{path} is now in force in that project, as it stands.");
            if has_terminal() && !self.yes {
                eprintln!("{}\n", lines.join("\n"));
                ensure!(agrees("Apply these settings in this project?")?, "nothing was accepted");
            } else {
                report = format!("{}\n{report}", lines.join("\n"));
            }
            accepted = Some(TrustedFile { project: project.clone(), text });
        }
        Permissions::update(&paths, |permissions| {
            permissions.trusted.retain(|file| file.project != project);
            permissions.trusted.extend(accepted);
        })?;
        if self.withdraw
            && let Some(inherited) = Permissions::read(&paths).trusted_in(&project)
        {
            let main = inherited.project.display();
            report = format!(
                "This work tree follows the settings of {main}. To withdraw those, run this there."
            );
        }
        Ok(report)
    }
}
