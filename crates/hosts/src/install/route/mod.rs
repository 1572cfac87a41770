//! The route by which a host's shell commands reach `handrail run`.
//!
//! One of the host's settings is pointed at a small script. The script sends the shell tool's calls
//! through `handrail run`, and does with everything else what the host would have done. It falls
//! back on that too when Handrail's program is missing, so a route never breaks the shell.
//!
//! A host without such a setting may still pass on the `BASH_ENV` that it was started with.

mod probe;
mod script;
mod setting;

use std::path::{Path, PathBuf};

use self::script::{Earlier, Record, Script};
pub(crate) use self::setting::{Format, Setting};
use super::{Diagnosis, Error, Plan, Setup, file};
use crate::Host;

/// The folder of the script, within the host's own.
const FOLDER: &str = "handrail/shell";
/// The script for bash, within the host's folder.
pub(crate) const BASH_SCRIPT: &str = "handrail/shell/bash";
const BASH_ENV: &str = "BASH_ENV";

/// How one host lets its shell be wrapped.
#[derive(Debug)]
pub struct Route {
    pub(crate) wrapping: Wrapping,
    /// Where the setting may be, best first. The one that has a value is used, or else whose file exists.
    pub(crate) settings: fn(&Setup) -> Vec<Setting>,
    /// A bash condition that holds for the shell tool's calls, whose text is in `$handrail_text`,
    /// and not for hooks or MCP servers.
    pub(crate) is_call: &'static str,
    /// A variable that the host sets for calls alone, if `is_call` cannot tell them by their text.
    pub(crate) call_variable: Option<&'static str>,
    /// The command that starts the host, if the person has to put `BASH_ENV` before it.
    pub(crate) launcher: Option<&'static str>,
    /// What the host puts before and after a command, as far as `is_call` needs it.
    pub(crate) frame: (&'static str, &'static str),
    /// Takes the agent's command out of the text that the host runs.
    pub(crate) unwrap: fn(&str) -> Option<String>,
    /// What keeps the setting from taking effect in the working folder, as a sentence.
    pub(crate) limit: fn(&Setup) -> Option<String>,
    /// The beginnings of the names of the processes that start calls. Empty if `is_call` is enough.
    pub callers: &'static [&'static str],
}

/// What a setting does with the script that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wrapping {
    /// The host runs it with the text as its one argument, and with the shell to use in `SHELL`.
    Prefix,
    /// The host takes it for the shell. Unset, the host would use bash, or with `follows_login` `SHELL`.
    Shell { follows_login: bool },
    /// The setting is `BASH_ENV`, so that bash reads the script before it runs the text.
    BashEnv,
    /// As [`Self::BashEnv`], but bash runs a preamble of the host's, which is given the text as `$1`.
    BashEnvWithPreamble,
}

/// Whether an installed Handrail supervises a host's commands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RouteState {
    /// The host has no route on this system.
    Unavailable,
    /// The route is not in the host's settings.
    Absent,
    /// The route is there, and does not work.
    Broken(Diagnosis),
    /// It works, but takes every call only if the host is started with this command.
    NeedsCommand(String),
    /// A command came through it as it should.
    Working {
        /// Why it has no effect in the working folder all the same.
        limit: Option<String>,
    },
}

impl Route {
    /// A route on which every text is a call, and is the agent's command as it stands.
    pub(crate) const fn new(wrapping: Wrapping, settings: fn(&Setup) -> Vec<Setting>) -> Self {
        Self {
            wrapping,
            settings,
            is_call: "true",
            call_variable: None,
            launcher: None,
            frame: ("", ""),
            unwrap: |_| None,
            limit: |_| None,
            callers: &[],
        }
    }

    /// A route without a setting, through the `BASH_ENV` of the host's own environment.
    pub(crate) const fn inherited(call_variable: &'static str) -> Self {
        Self { call_variable: Some(call_variable), ..Self::new(Wrapping::BashEnv, |_| Vec::new()) }
    }

    /// The agent's command in `text`, which the host has given to its shell.
    pub fn command(&self, text: &str) -> String {
        (self.unwrap)(text).unwrap_or_else(|| text.to_owned())
    }
}

/// A host's route on this machine.
struct Site<'a> {
    host: Host,
    route: &'static Route,
    setup: &'a Setup,
    setting: Option<Setting>,
    /// What the setting holds now. Without a setting, the script's path if the script is there.
    value: Option<String>,
}

impl Host {
    /// How its shell commands can reach `handrail run`.
    pub fn route(self) -> Option<&'static Route> {
        if cfg!(unix) { self.profile.route.as_ref() } else { None }
    }

    /// Sends a command along the installed route. `masks` says whether the config has output masked.
    pub fn examine_route(self, setup: &Setup, masks: bool) -> Result<RouteState, Error> {
        let Some(site) = Site::find(self, setup)? else { return Ok(RouteState::Unavailable) };
        let Some(script) = site.installed_script() else { return Ok(RouteState::Absent) };
        Ok(match probe::check(site.route, setup, script, masks) {
            Ok(()) => match site.start_command(script) {
                Some(command) => RouteState::NeedsCommand(command),
                None => RouteState::Working { limit: (site.route.limit)(setup) },
            },
            Err(cause) => {
                let problem = format!("Commands go through {}, but {cause}.", script.display());
                RouteState::Broken(Diagnosis::reinstall(self, problem))
            }
        })
    }

    /// Plans the route if it is wanted and proves to work here, and otherwise its removal.
    pub(super) fn add_route(self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let Some(site) = Site::find(self, setup)? else { return Ok(()) };
        if !setup.supervises {
            return site.remove(plan);
        }
        match site.proven_script(&site.earlier()?) {
            Ok(script) => site.add(&script, plan),
            Err(cause) => {
                plan.note(format!("Its commands are checked but not supervised, because {cause}."));
                site.remove(plan)
            }
        }
    }

    pub(super) fn remove_route(self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        Site::find(self, setup)?.map_or(Ok(()), |site| site.remove(plan))
    }
}

impl<'a> Site<'a> {
    fn find(host: Host, setup: &'a Setup) -> Result<Option<Self>, Error> {
        let Some(route) = host.route() else { return Ok(None) };
        let mut sites = Vec::new();
        for setting in (route.settings)(setup) {
            sites.push(Self { host, route, setup, value: setting.read()?, setting: Some(setting) });
        }
        if sites.is_empty() {
            let script = host.path(setup, BASH_SCRIPT);
            let value = script.exists().then(|| script.to_string_lossy().into_owned());
            sites.push(Self { host, route, setup, value, setting: None });
        }
        Ok(sites.into_iter().min_by_key(|site| {
            let has_file = site.setting.as_ref().is_some_and(|setting| setting.file.exists());
            (site.installed_script().is_none(), site.value.is_none(), !has_file)
        }))
    }

    /// How to start the host so that it uses `script`, unless it does so anyway.
    fn start_command(&self, script: &Path) -> Option<String> {
        let launcher = self.route.launcher?;
        if self.setup.variable(BASH_ENV).is_some_and(|value| value == script) {
            return None;
        }
        Some(format!("{BASH_ENV}={} {launcher}", shell_words::quote(&script.to_string_lossy())))
    }

    fn write_setting(&self, plan: &mut Plan, value: Option<&str>) -> Result<(), Error> {
        self.setting.as_ref().map_or(Ok(()), |setting| setting.write(plan, value))
    }

    fn folder(&self) -> PathBuf {
        self.host.path(self.setup, FOLDER)
    }

    fn installed_script(&self) -> Option<&Path> {
        self.value.as_deref().map(Path::new).filter(|path| is_script(path))
    }

    /// What the user had set before Handrail.
    fn earlier(&self) -> Result<Earlier, Error> {
        let (setting, marker) = match self.installed_script() {
            Some(script) => {
                let record = file::read(script)?.and_then(|text| Record::of_script(&text));
                record.map(|record| (record.replaced, record.marker)).unwrap_or_default()
            }
            None => (self.value.clone(), None),
        };
        // A setting that gives a variable its value hides the one that the host inherits.
        let inherited = match self.route.wrapping {
            Wrapping::Prefix | Wrapping::BashEnv | Wrapping::BashEnvWithPreamble => {
                let key = self.setting.as_ref().map_or(BASH_ENV, |setting| setting.key);
                self.setup.variable(key)
            }
            Wrapping::Shell { .. } => None,
        };
        let in_effect = setting.as_deref().or(inherited.and_then(|value| value.to_str()));
        let in_effect = in_effect.filter(|value| !value.is_empty() && !is_script(Path::new(value)));
        Ok(Earlier { in_effect: in_effect.map(str::to_owned), setting, marker })
    }

    /// The script, once a command has come through a copy of it. An error is a clause that says why not.
    fn proven_script(&self, earlier: &Earlier) -> Result<Script, String> {
        let script = Script::new(self.host, self.route, self.setup, earlier, &self.folder())?;
        probe::check_copy(self.route, self.setup, &script)?;
        Ok(script)
    }

    fn add(&self, script: &Script, plan: &mut Plan) -> Result<(), Error> {
        plan.put_program(&script.path, &script.text)?;
        self.write_setting(plan, Some(&script.path.to_string_lossy()))?;
        match self.installed_script() {
            Some(old) if old != script.path && old.starts_with(self.folder()) => plan.remove(old)?,
            Some(_) => {}
            None => match self.start_command(&script.path) {
                Some(command) => plan.note(format!(
                    "To have every command supervised and its output masked, start it with `{command}`."
                )),
                None => plan.note(
                    "Its commands run through `handrail run`. `handrail disable supervise` turns that off.",
                ),
            },
        }
        Ok(())
    }

    fn remove(&self, plan: &mut Plan) -> Result<(), Error> {
        if self.installed_script().is_some() {
            self.write_setting(plan, self.earlier()?.setting.as_deref())?;
            plan.note("Restart its running sessions, which still use Handrail's shell script.");
        }
        script::NAMES.iter().try_for_each(|name| plan.remove(&self.folder().join(name)))
    }
}

/// Whether `path` is the script of any installation, as in settings copied from another machine.
fn is_script(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}
