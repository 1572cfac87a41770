//! The settings that hold in one project: the user's, the team's `.handrail.toml`, and what the person has granted there.

use std::path::{Path, PathBuf};

use handrail_commands::Machine;
use handrail_guard::config::{Config, Mode};
use handrail_machine::LocalMachine;
use serde_json::Value;

use super::ConfigFile;
use crate::{Error, Paths, Permissions};

const TEAM_FILE: &str = ".handrail.toml";
const MAX_TEAM_FILE_BYTES: usize = 128 << 10;
/// What only the user's own config may set, since it decides where credentials and code are sent.
const PERSONAL: [(&str, &str); 3] =
    [("/ssh", "[ssh]"), ("/judge/url", "judge.url"), ("/judge/baseUrl", "judge.baseUrl")];
/// Lists to which a team adds, where any other setting of theirs replaces the user's.
const CUMULATIVE: [&str; 3] =
    ["/hanging/disabledRules", "/hanging/allowPatterns", "/risk/disabledRules"];

/// The root of the project around `cwd`, with links resolved.
pub fn project_of(cwd: &Path) -> Option<PathBuf> {
    handrail_commands::project_of(cwd, &LocalMachine::default())
}

/// That root, and the same folder as `cwd` spells it.
fn roots_of(cwd: &Path) -> Vec<PathBuf> {
    let Some(root) = project_of(cwd) else { return Vec::new() };
    let machine = LocalMachine::default();
    let spelt = cwd.ancestors().find(|folder| machine.resolve(folder) == root);
    spelt.map(Path::to_owned).into_iter().chain([root]).collect()
}

impl ConfigFile {
    /// Reads the team's file of `project`.
    pub fn of_team(project: &Path) -> Result<Self, Error> {
        let path = project.join(TEAM_FILE);
        // Opening a pipe would wait for a writer.
        if path.is_file() { Self::read(&path) } else { Ok(Self { path, text: None }) }
    }

    /// What this file says as a team's, if it says only what a team may.
    pub fn team_settings(&self) -> Result<Value, Error> {
        if self.text.as_ref().is_some_and(|text| text.len() > MAX_TEAM_FILE_BYTES) {
            return Err(self.error("it is larger than 128 KiB"));
        }
        let settings = self.to_json()?;
        if let Some((_, name)) = PERSONAL.iter().find(|(key, _)| settings.pointer(key).is_some()) {
            return Err(self.error(format!("only the user's own config may set `{name}`")));
        }
        self.parse().map(|_| settings)
    }
}

/// The settings in effect in `cwd`, with a host's `overrides` on top.
pub(crate) fn load(
    paths: &Paths,
    cwd: Option<&Path>,
    overrides: &[Value],
) -> Result<Config, Error> {
    let file = ConfigFile::read(&paths.config)?;
    let permissions = Permissions::read(paths);
    // Most calls need not know their project, which takes a dozen looks at the disk to find.
    let matters = |cwd: &&Path| {
        !permissions.is_empty() || cwd.ancestors().any(|it| it.join(TEAM_FILE).exists())
    };
    let project = cwd.filter(matters).and_then(project_of);

    let (mut layers, mut notices) = (Vec::new(), Vec::new());
    if let Some(project) = &project {
        let accepted = permissions.trusted_in(project);
        let trusted = ConfigFile {
            path: project.join(TEAM_FILE),
            text: accepted.map(|file| file.text.clone()),
        };
        // A linked work tree may be on a branch from before the file.
        if trusted.path.exists() || accepted.is_some_and(|file| file.project == *project) {
            notices.extend(announcement(project, &trusted));
        }
        if trusted.text.is_some() {
            layers.push(added_to(trusted.team_settings()?, &file.to_json()?));
        }
    }
    layers.extend_from_slice(overrides);

    let mut config = file.parse_with(&layers)?;
    super::variables::apply_variables(&mut config)?;
    config.local.notices = notices;
    if config.rules.iter().any(|rule| rule.selectors.selects_paths()) {
        config.local.roots = cwd.map(roots_of).unwrap_or_default();
        config.local.home = crate::paths::home();
    }
    config.local.paused_until = permissions.paused_until(project.as_deref());
    if config.local.paused_until.is_some() {
        config.mode = Mode::Observe;
    }
    config.local.allowances = permissions.allowances;
    config.local.allowances.retain(|allowance| Some(&allowance.project) == project.as_ref());
    Ok(config)
}

/// What the person is told if the team's file is not the one that they accepted.
///
/// The accepted one stays in force meanwhile, so that neither a pull nor an agent can drop its rules.
fn announcement(project: &Path, trusted: &ConfigFile) -> Option<String> {
    let path = trusted.path.display();
    let present = ConfigFile::of_team(project).map(|file| file.text);
    // Git may change the line ends on the way to Windows.
    let lines = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
    match (present, &trusted.text) {
        (Ok(None), None) => None,
        (Ok(Some(present)), Some(accepted)) if lines(&present) == lines(accepted) => None,
        (_, None) => Some(format!(
            "{path} is not in force. To read and accept it, run `handrail trust` there."
        )),
        (Ok(None), Some(_)) => Some(format!(
            "{path} is gone, and its rules still hold. `handrail trust --withdraw` drops them."
        )),
        (_, Some(_)) => Some(format!(
            "{path} has changed, and the version that you accepted still holds. To accept the new one, run `handrail trust` there."
        )),
    }
}

fn added_to(mut team: Value, user: &Value) -> Value {
    for key in CUMULATIVE {
        if let (Some(Value::Array(list)), Some(Value::Array(own))) =
            (team.pointer_mut(key), user.pointer(key))
        {
            list.extend_from_slice(own);
        }
    }
    team
}
