//! The POSIX scripts that do Handrail's own work on a host.

pub(crate) mod text;

use std::time::Duration;

use crate::pool::Purpose;
use crate::{Channel, End, Error, Host, Result, quote};

/// The time for a script, once it has started.
const SCRIPT_TIME: Duration = Duration::from_secs(90);
/// Starts a script's reply, which may follow whatever the account's start-up files print.
const REPLY: &str = "-handrail-reply-";

const FOLDER: &str = include_str!("folder.sh");
const SHELL: &str = include_str!("shell.sh");
const SIGNALS: &str = include_str!("signals.sh");
const JOB: &str = include_str!("job.sh");

/// A script, as the parts that make it up.
#[derive(Clone, Copy)]
pub(crate) struct Script {
    activity: &'static str,
    parts: &'static [&'static str],
}

impl Script {
    pub const STAGE: Self = Self::new("staging a file", &[FOLDER, include_str!("stage.sh")]);
    pub const WRAP: Self =
        Self::new("running a command", &[FOLDER, SHELL, include_str!("wrap.sh")]);
    pub const STOP: Self = Self::new("stopping the command", &[SIGNALS, include_str!("stop.sh")]);
    pub const STOP_SHELL: Self =
        Self::new("stopping the shell", &[SIGNALS, include_str!("stop_shell.sh")]);
    pub const STOP_FORGOTTEN: Self =
        Self::new("stopping the command", &[SIGNALS, include_str!("stop_forgotten.sh")]);
    pub const STRAY: Self =
        Self::new("looking for the command", &[SIGNALS, include_str!("stray.sh")]);
    pub const RELEASE: Self =
        Self::new("letting go of the output", &[SIGNALS, include_str!("release.sh")]);
    pub const QUERY: Self = Self::new("looking at the host", &[include_str!("query.sh")]);
    pub const PROBE: Self = Self::new("probing", &[include_str!("probe.sh")]);
    pub const JOB_START: Self =
        Self::new("starting the job", &[FOLDER, JOB, include_str!("job_start.sh")]);
    pub const JOB_RUN: Self = Self::new("running the job", &[SHELL, include_str!("job_run.sh")]);
    pub const JOB_READ: Self =
        Self::new("reading the job", &[FOLDER, SIGNALS, JOB, include_str!("job_read.sh")]);
    pub const JOB_CLOSE: Self =
        Self::new("stopping the job", &[FOLDER, SIGNALS, JOB, include_str!("job_close.sh")]);

    const fn new(activity: &'static str, parts: &'static [&'static str]) -> Self {
        Self { activity, parts }
    }

    /// The text without comments and indentation.
    pub fn source(self) -> String {
        let lines = self.parts.iter().flat_map(|part| part.lines()).map(str::trim);
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// POSIX text that runs the script under `sh`.
    pub fn command(self, arguments: &[String]) -> String {
        format!("sh -c {} handrail {}", quote(&self.source()), text::quote_all(arguments))
    }

    /// Runs the script and gives what it printed.
    pub async fn run(self, host: &Host, arguments: &[String], input: &[u8]) -> Result<Vec<u8>> {
        let work = async {
            let lease = host.lease(Purpose::Command).await?;
            text::require_posix(lease.link.posix, self.activity)?;
            let exchange = async {
                self.exchange(Channel::exec(lease, &self.replying(arguments)).await?, input).await
            };
            let slow =
                |_| Error::Remote(format!("{} took more than {SCRIPT_TIME:?}", self.activity));
            tokio::time::timeout(SCRIPT_TIME, exchange).await.map_err(slow)?
        };
        host.unless_cancelled(Box::pin(work)).await
    }

    pub async fn exchange(self, channel: Channel, input: &[u8]) -> Result<Vec<u8>> {
        let (output, exit) = channel.exchange(input).await;
        let cause = match (exit.end, memchr::memmem::find(&output, REPLY.as_bytes())) {
            (End::Exited(0), Some(start)) => return Ok(output[start + REPLY.len()..].to_vec()),
            (End::Lost, _) => return Err(Error::Lost),
            (_, Some(_)) => exit.stderr,
            (_, None) => format!(
                "the account did not run it. {}{}",
                text::first_lines(&String::from_utf8_lossy(&output)),
                exit.stderr
            ),
        };
        Err(Error::Remote(format!("{} failed: {}", self.activity, cause.trim())))
    }

    /// The command for [`Script::exchange`], which any login shell can run.
    pub fn replying(self, arguments: &[String]) -> String {
        let arguments = text::quote_all(arguments);
        let text = format!("set -- {arguments}\nprintf %s {REPLY}\n{}", self.source());
        format!(r#"sh -c 'eval "$@"' handrail {}"#, text::eval_words(&text))
    }
}

/// A time in the tenths of a second that scripts count in.
pub(crate) fn ticks(time: Duration) -> u64 {
    u64::try_from(time.as_millis().div_ceil(100)).unwrap_or(u64::MAX)
}
