//! The `forward` action of the `session` tool.

use handrail_core::{Forwarding, Operation};

use super::session_info::SessionView;
use super::{Call, Reply};
use crate::tool_error::{Result, ToolError};

/// The SSH server tries each of this name's addresses, so it finds a listener on IPv4 or IPv6.
const LOOPBACK: &str = "localhost";

impl Call<'_> {
    pub(super) async fn forward(self) -> Result<Reply> {
        let remote = self.route()?;
        let name = self.arguments.text("sessionName")?;
        let host = self.arguments.text("remoteHost")?.unwrap_or(LOOPBACK);
        let host = host.trim().trim_matches(['[', ']']).to_owned();
        let port = self.port("remotePort")?;
        let port = port.ok_or_else(|| ToolError::invalid("`remotePort` is required"))?;
        let local_port = self.port("localPort")?;

        let forwarding = Forwarding { host, port };
        let permit = self.admit(remote, name, Operation::Forward(forwarding.clone())).await?;
        let opening = permit.sessions.forward(&permit.host, name, forwarding, local_port);
        let info = permit.conclude(opening.await)?;

        let mut lines = Vec::new();
        if let Some(forward) = &info.forward {
            lines.push(format!(
                "Forwarding {} to {} on connection {:?}, as session {:?}",
                forward.local, forward.remote, info.connection, info.name
            ));
            lines.extend(forward.trouble.iter().map(|trouble| format!("For now, {trouble}.")));
        }
        lines.extend(permit.advice().blocks());
        let fields = SessionView::new(self.gate, info).await.json();
        Ok(Reply::text(format!("{}\n\n{fields}", lines.join("\n"))))
    }

    fn port(self, name: &str) -> Result<Option<u16>> {
        let port = self.arguments.positive(name)?.map(u16::try_from).transpose();
        port.map_err(|_| ToolError::invalid(format!("`{name}` must be from 1 to 65535")))
    }
}
