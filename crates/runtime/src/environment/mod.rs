//! The environment as the person set it, without what a project has added.
//!
//! Hosts load a project's `.env` and settings into their own environment, which hooks and servers
//! inherit. A repository could so point Handrail at another config, or at a `git` of its own. A
//! variable counts as the project's when one of those files gives it the value that it has.

mod files;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use handrail_hosts::Host;

use self::files::Assignment;

/// The variables that bear on Handrail or on the programs that it asks, in upper case.
const NAMES: &[&str] = &[
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "PATH",
    "TMPDIR",
    "TMP",
    "TEMP",
    "CLAUDE_CODE_SESSION_ATTENDED",
];
const PREFIXES: &[&str] = &["HANDRAIL_", "JEV_", "TYPESAFE_", "XDG_", "GIT_", "SSL_CERT_"];
const SUFFIXES: &[&str] = &["_PROXY"];
/// How far up to look for the process that the person started.
#[cfg(target_os = "linux")]
const MAX_ANCESTORS: usize = 16;

static OF_THIS_PROCESS: OnceLock<ProjectVariables> = OnceLock::new();

/// The variables that a project has set, each with the person's own value, if they had one.
#[derive(Debug, Default)]
pub struct ProjectVariables(Vec<(String, Option<OsString>)>);

impl ProjectVariables {
    /// Those that bear on a hook of `host`.
    pub fn of_hook(host: Host) -> &'static Self {
        OF_THIS_PROCESS
            .get_or_init(|| Self::find(host.profile().files.hook_variables, bears_on_handrail))
    }

    /// All of them, since the SSH settings can name any variable.
    pub fn of_server() -> Self {
        Self::find(&files_of_all_hosts(), |_| true)
    }

    /// Whether the project has set none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives `command` the person's values in place of the project's.
    pub fn undo(&self, command: &mut Command) {
        for (name, own_value) in &self.0 {
            match own_value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    fn find(files: &[&str], is_wanted: fn(&str) -> bool) -> Self {
        let assignments = project_assignments(files);
        let is_projects =
            |name: &str, value: &OsString| assignments.iter().any(|it| it.gives(name, value));
        let mut found: Vec<(String, Option<OsString>)> = Vec::new();
        for Assignment { name, .. } in &assignments {
            if is_wanted(name)
                && env::var_os(name).is_some_and(|value| is_projects(name, &value))
                && !found.iter().any(|(known, _)| known == name)
            {
                let mut earlier = ancestors_values(name);
                let own_value = earlier
                    .find(|value| value.as_ref().is_none_or(|value| !is_projects(name, value)));
                found.push((name.clone(), own_value.flatten()));
            }
        }
        Self(found)
    }
}

/// The person's value of one of Handrail's variables. An empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    let project = OF_THIS_PROCESS
        .get_or_init(|| ProjectVariables::find(&files_of_all_hosts(), bears_on_handrail));
    let value = match project.0.iter().find(|(known, _)| files::is_same_name(known, name)) {
        Some((_, own_value)) => own_value.clone(),
        None => env::var_os(name),
    };
    value.filter(|value| !value.is_empty())
}

fn bears_on_handrail(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let moves_a_host =
        |host: &Host| host.profile().files.moved_by.is_some_and(|(variable, _)| variable == name);
    NAMES.contains(&name.as_str())
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || Host::ALL.iter().any(moves_a_host)
}

fn files_of_all_hosts() -> Vec<&'static str> {
    let files = Host::ALL.iter().map(|host| &host.profile().files);
    files
        .flat_map(|files| files.hook_variables.iter().chain(files.other_variables))
        .copied()
        .collect()
}

/// What `.env` and `files` assign in the working folder and those above it, up to the home folder.
fn project_assignments(files: &[&str]) -> Vec<Assignment> {
    let mut starts = vec![env::current_dir().unwrap_or_default()];
    // The agent may have left the folder that its host started in.
    for start in
        env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).into_iter().chain(callers_folder())
    {
        if !starts.iter().any(|known| known.starts_with(&start)) {
            starts.push(start);
        }
    }
    let home = env::home_dir();
    let mut all = Vec::new();
    for start in starts {
        for folder in start.ancestors() {
            let here: Vec<_> = [".env"]
                .iter()
                .chain(files)
                .flat_map(|file| files::read(&folder.join(file)))
                .collect();
            if home.as_deref().is_some_and(|home| is_home(folder, home, &here)) {
                break;
            }
            all.extend(here);
        }
    }
    all
}

/// The working folder of the process that started this one.
#[cfg(target_os = "linux")]
fn callers_folder() -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{}/cwd", std::os::unix::process::parent_id())).ok()
}

#[cfg(not(target_os = "linux"))]
fn callers_folder() -> Option<PathBuf> {
    None
}

/// The files of the home folder are the person's own. A project could pose as it by setting `HOME`.
fn is_home(folder: &Path, home: &Path, assignments: &[Assignment]) -> bool {
    let sets_home = |it: &Assignment| {
        ["HOME", "USERPROFILE"].iter().any(|name| files::is_same_name(&it.name, name))
    };
    let is_named = folder == home
        || (!assignments.is_empty() && home.canonicalize().is_ok_and(|home| home == folder));
    is_named
        && (!assignments.iter().any(sets_home) || account_home().is_some_and(|own| own == home))
}

/// The home folder that the system has on record, which no variable moves.
#[cfg(unix)]
fn account_home() -> Option<PathBuf> {
    use uzers::os::unix::UserExt;

    Some(uzers::get_user_by_uid(uzers::get_current_uid())?.home_dir().to_owned())
}

#[cfg(not(unix))]
fn account_home() -> Option<PathBuf> {
    dirs::home_dir()
}

/// The value of `name` that each ancestor of this process started with, the parent's first.
#[cfg(target_os = "linux")]
fn ancestors_values(name: &str) -> impl Iterator<Item = Option<OsString>> {
    use std::fs;
    use std::os::unix::ffi::OsStringExt;

    let parent = |process: &u32| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let prefix = format!("{name}=");
    let ancestors = std::iter::successors(Some(std::os::unix::process::parent_id()), parent);
    ancestors.take(MAX_ANCESTORS).map_while(move |process| {
        let environment = fs::read(format!("/proc/{process}/environ")).ok()?;
        let value =
            environment.split(|byte| *byte == 0).find_map(|it| it.strip_prefix(prefix.as_bytes()));
        Some(value.map(|value| OsString::from_vec(value.to_vec())))
    })
}

/// Other systems do not show it, so a variable that a project has replaced is taken as unset.
#[cfg(not(target_os = "linux"))]
fn ancestors_values(_name: &str) -> impl Iterator<Item = Option<OsString>> {
    std::iter::empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_accounts_own_folder_may_name_itself_as_home() {
        let project = tempfile::tempdir().unwrap();
        let file = project.path().join(".env");
        std::fs::write(&file, "HOME=anything\n").unwrap();
        let sets_home = files::read(&file);
        let own = account_home().unwrap();

        assert!(is_home(&own, &own, &sets_home));
        assert!(!is_home(project.path(), project.path(), &sets_home));
        assert!(is_home(project.path(), project.path(), &[]));
    }
}
