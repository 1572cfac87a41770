//! An SFTP session as root: OpenSSH's `sftp-server`, started by `sudo`.

use std::time::Duration;

use handrail_ssh::{Caller, Channel, Host, Secret, quote};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::channels::Channels;
use crate::{Error, name};

const PROMPT: &str = "handrail-sudo-password:";
const READY: &str = "handrail-sudo-ready:";
/// Where distributions install the server.
const SERVERS: &str = "/usr/lib/openssh/sftp-server /usr/libexec/openssh/sftp-server \
    /usr/lib/ssh/sftp-server /usr/libexec/sftp-server /usr/libexec/ssh/sftp-server \
    /usr/lib/sftp-server /usr/lib64/misc/sftp-server";
/// How much `sudo` and the account's start-up files may print.
const LONGEST_GREETING: usize = 16 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) async fn connect(host: &Host, caller: &Caller) -> Result<Channels, Error> {
    let as_root = format!(
        "for server in {SERVERS}; do test -x $server && printf {READY} && exec $server 2>/dev/null; \
         done; echo the host has no sftp-server program"
    );
    let script = format!("exec sudo -S -p {PROMPT} sh -c {} 2>&1", quote(&as_root));
    let command = format!("sh -c {}", quote(&script));
    let mut channel = host.with_caller(caller.clone()).helper(&command).await?;
    let password = host.target().sudo_password.as_ref().map(Secret::expose);
    let ready = tokio::time::timeout(PATIENCE, authenticate(&mut channel, password));
    let ready = caller.cancel.run_until_cancelled(ready).await.ok_or(Error::Cancelled)?;
    ready.unwrap_or_else(|_| Err(failed("it does not answer")))?;
    Ok(Channels::new(host.clone(), channel))
}

/// Reads up to the server's first byte, and gives the password once if it is asked for.
async fn authenticate(channel: &mut Channel, password: Option<&str>) -> Result<(), Error> {
    let mut printed = Vec::new();
    let mut has_answered = false;
    while !printed.ends_with(READY.as_bytes()) {
        let mut byte = [0];
        let count = channel.read(&mut byte).await.or(Err(Error::ConnectionLost))?;
        if count == 0 || printed.len() > LONGEST_GREETING {
            let last_line = printed.trim_ascii().rsplit(|&byte| byte == b'\n').next();
            let shown = name::show(last_line.unwrap_or_default());
            let why = if shown.is_empty() { "the account cannot run it" } else { &shown };
            return Err(failed(why));
        }
        printed.push(byte[0]);
        if printed.ends_with(PROMPT.as_bytes()) {
            let missing = || failed("it needs a password, and the host has no sudoPassword");
            let line = format!("{}\n", password.ok_or_else(missing)?);
            if has_answered {
                return Err(failed("the host's sudoPassword is wrong"));
            }
            channel.write_all(line.as_bytes()).await.or(Err(Error::ConnectionLost))?;
            has_answered = true;
            printed.clear();
        }
    }
    Ok(())
}

fn failed(why: &str) -> Error {
    Error::Unsuitable(format!("sudo failed: {why}"))
}
