//! Lets the guard look at a host before it holds a command.

use std::time::Duration;

use handrail_core::Operation;
use handrail_runtime::RemoteShell;
use handrail_ssh::Host;
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::HostCall;

/// The time for one round of questions, once the host is connected.
const LOOK_TIME: Duration = Duration::from_secs(5);
/// The time for connecting, unless a person may have to answer a login question.
const CONNECT_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct HostShell(Host);

/// The way to look at the host of `call`, if a look would see what the operation would meet.
pub(super) fn shell_for(call: &HostCall<'_>, operation: &Operation) -> Option<HostShell> {
    // Typed text may be read in any folder, and a template may lead into a container.
    let has_template = call.remote.config.settings.command_template.is_some();
    let is_in_view = matches!(operation, Operation::Run(_)) && !has_template;
    is_in_view.then(|| HostShell(call.remote.host.with_caller(call.ssh_caller())))
}

impl RemoteShell for HostShell {
    /// The guard calls this from within `block_in_place`.
    fn run(&self, script: &str) -> Option<Vec<u8>> {
        Handle::current().block_on(async {
            let patience = if self.0.target().try_keyboard { Duration::MAX } else { CONNECT_TIME };
            timeout(patience, self.0.connect()).await.ok()?.ok()?;
            timeout(LOOK_TIME, self.0.query(script)).await.ok()?.ok()
        })
    }
}

impl std::fmt::Debug for HostShell {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("HostShell").field(&self.0.target().name).finish()
    }
}
