use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use handrail_core::Session;
use serde_json::json;

use super::{Setup, Syntax, trial};
use crate::{Host, Moment};

/// What a host's settings say about an installed Handrail.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Examination {
    /// The program and arguments that the host would run before a call.
    pub hook: Vec<String>,
    /// A call event in the host's format that runs `vim` in a new session, for probing the hook.
    pub probe: String,
    /// What would keep the guard from working.
    pub problems: Vec<Diagnosis>,
    /// It guards, but is not all that this version installs.
    pub is_outdated: bool,
    /// The groups of files that this version installs and that were never written, each in words.
    pub lacks: Vec<&'static str>,
}

impl Examination {
    /// Sends the probe through the hook, and returns the reply.
    pub fn send_probe(&self) -> io::Result<String> {
        let (program, arguments) = self.hook.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(arguments);
        let (status, reply) = trial::run(command, Some(&self.probe))?;
        if status.success() {
            Ok(reply)
        } else {
            Err(io::Error::other(format!("{status}, {:?}", reply.trim())))
        }
    }
}

/// Something that keeps the guard from working.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnosis {
    /// What is wrong, as a sentence.
    pub problem: String,
    /// What to do about it, as a sentence.
    pub mend: String,
}

impl Diagnosis {
    /// A problem and its mend.
    pub fn new(problem: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { problem: problem.into(), mend: mend.into() }
    }

    /// A problem that installing again mends.
    pub fn reinstall(host: Host, problem: impl Into<String>) -> Self {
        Self::new(problem, format!("Run `handrail install {host}`."))
    }

    /// The problem if `key` is true in the strongest file that sets it. A host passes over a file
    /// that it cannot parse.
    pub(crate) fn of_switch(
        key: &str,
        strongest_first: &[PathBuf],
        syntax: Syntax,
    ) -> Option<Self> {
        let setting = |path| syntax.read(path).ok()?[key].as_bool();
        let (path, is_on) = strongest_first.iter().find_map(|path| Some((path, setting(path)?)))?;
        is_on.then(|| Self::switched_off(key, path))
    }

    /// The problem if the variable `name`, which keeps the host from running Handrail, is on.
    pub(crate) fn of_variable(name: &str, setup: &Setup) -> Option<Self> {
        let value = setup.variable(name)?;
        let is_on = value == "1" || value.eq_ignore_ascii_case("true");
        is_on.then(|| {
            Self::new(format!("{name} keeps the host from running Handrail."), "Unset it.")
        })
    }

    /// The setting `key` in the file at `path` keeps the host from running hooks.
    pub(crate) fn switched_off(key: &str, path: &Path) -> Self {
        let problem = format!("`{key}` in {} turns the hooks off.", path.display());
        Self::new(problem, "Remove that setting.")
    }
}

/// The event for [`Examination::probe`].
pub(super) fn probe(host: Host, setup: &Setup) -> String {
    let fields = &host.profile.fields;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut event = json!({"hook_event_name": host.hook_event(Moment::Call)});
    for (path, value) in [
        // A new session, so that a probe is never taken for a repeat.
        (fields.session, json!(format!("{}{}", Session::PROBE, now.as_nanos()))),
        (fields.cwd, json!(setup.cwd.to_string_lossy())),
        (fields.tool, json!(host.profile.tools.first().map(|(shell, _)| shell))),
        (fields.arguments, json!({"command": "vim"})),
    ] {
        let field = path.split('.').fold(&mut event, |object, key| &mut object[key]);
        *field = value;
    }
    event.to_string()
}
