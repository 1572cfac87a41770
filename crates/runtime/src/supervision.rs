//! What the hook and `handrail run` need of each other.

use handrail_core::{Action, Decision, Stage, Tool, ToolCall};
use handrail_guard::config::Config;
use handrail_hosts::HostEvent;
use handrail_supervise::Jobs;

use crate::{Paths, Runtime};

impl Runtime {
    /// The user's config, or the defaults if it is broken. The hook reports that, and it must not
    /// break the shell as well. None if there is no home folder.
    pub fn open_or_defaults() -> Option<Self> {
        Self::open()
            .or_else(|_| Paths::from_env().map(|paths| Self::new(paths, Config::default(), None)))
            .ok()
    }

    /// The commands that were given back.
    pub fn jobs(&self) -> Jobs {
        Jobs::in_state(&self.paths.state)
    }

    /// Tells `handrail run` of a call that its host will not wait for without end.
    pub(crate) fn note_bounded_call(&self, sent: &HostEvent, decision: &Decision) {
        if let Stage::Call(ToolCall { tool: Tool::Shell(shell), .. }) = &sent.event.stage
            && (shell.background || shell.timeout)
            && shell.remote.is_none()
            && sent.host.route().is_some()
            && decision.action != Some(Action::Block)
        {
            // At worst the call is given back, and its command goes on as a job.
            self.jobs().leave_alone(&shell.command).ok();
        }
    }
}
