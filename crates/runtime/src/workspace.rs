//! The files around the agent.

use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use handrail_commands::{Machine, project_of};
use handrail_core::{Event, HostFolder};
use handrail_guard::ports::{Custody, Workspace};
use handrail_hosts::Host;
use handrail_hosts::install::Setup;
use handrail_machine::{LocalMachine, RemoteShell};

use crate::{Runtime, variable};

const INSTRUCTIONS: &str = "AGENTS.md";
const MAX_INSTRUCTION_FILES: usize = 24;
const MAX_INSTRUCTION_BYTES: u64 = 64 << 10;

/// This machine, with Handrail's own files on it.
#[derive(Debug)]
pub(crate) struct LocalWorkspace<'a> {
    pub(crate) runtime: &'a Runtime,
    /// The event under check, if a host has sent one.
    pub(crate) event: Option<&'a Event>,
    /// The result of the call under check will have its secrets masked.
    pub(crate) masks_results: bool,
    pub(crate) ssh_host: Option<Arc<dyn RemoteShell>>,
}

impl Workspace for LocalWorkspace<'_> {
    fn machine(&self, custody: Custody<'_>) -> Box<dyn Machine> {
        Box::new(self.local_machine(custody))
    }

    fn is_own_server(&self, name: &str) -> bool {
        let paths = &self.runtime.paths;
        let is_anothers = |event: &Event| {
            let setup = Setup::from_env(paths.state.clone()).ok()?;
            let setup = Setup { cwd: event.cwd.clone().unwrap_or(setup.cwd), ..setup };
            Some(event.host.parse::<Host>().ok()?.has_other_server(&setup, name))
        };
        crate::server::is_running(paths) && self.event.and_then(is_anothers) != Some(true)
    }

    /// From the project's root, or else from `cwd`, down to the target. The nearest come first, to outlast a cut.
    fn instructions(&self, cwd: &Path, target: Option<&Path>) -> String {
        let machine = LocalMachine::default();
        let cwd = machine.resolve(cwd);
        let root = &project_of(&cwd, &machine).unwrap_or_else(|| cwd.clone());
        let target_folder = target.and_then(Path::parent).map(|folder| machine.resolve(folder));
        let deepest = target_folder.filter(|folder| folder.starts_with(root)).unwrap_or(cwd);
        let files = deepest
            .ancestors()
            .take_while(|folder| folder.starts_with(root))
            .map(|folder| folder.join(INSTRUCTIONS));
        // A link could lead out of the project, and what is read here is sent to the judge.
        let within = |file: &PathBuf| file.is_file() && machine.resolve(file).starts_with(root);
        let section = |file: PathBuf| {
            let text = read_start(&file).unwrap_or_else(|_| "[unavailable]".into());
            format!("# {}\n{text}\n", file.strip_prefix(root).unwrap_or(&file).display())
        };
        files.filter(within).take(MAX_INSTRUCTION_FILES).map(section).collect()
    }
}

impl LocalWorkspace<'_> {
    pub(crate) fn local_machine(&self, custody: Custody<'_>) -> LocalMachine {
        let Runtime { paths, server_file, .. } = self.runtime;
        let own = [&paths.config, &paths.state].into_iter().chain(server_file);
        let machine = LocalMachine::new(own.cloned().collect())
            .with_host_folders(host_folders)
            .with_ssh_host(self.ssh_host.clone())
            .with_secrets(self.runtime.secrets(), self.masks_results);
        match self.runtime.undo() {
            Some(undo) => undo.inform(machine, custody),
            None => machine,
        }
    }
}

fn host_folders() -> &'static [HostFolder] {
    static FOLDERS: LazyLock<Vec<HostFolder>> = LazyLock::new(|| {
        let folder = |name: &str| path::absolute(variable(name)?).ok();
        let files = Host::ALL.iter().map(|host| &host.profile().files);
        files.map(|files| HostFolder { files, moved_to: files.moved_folder(folder) }).collect()
    });
    &FOLDERS
}

fn read_start(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_INSTRUCTION_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
