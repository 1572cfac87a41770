//! A login shell on a terminal, driven by typing.
//!
//! Each command is typed as one `eval` of plain ASCII between two markers, so nothing in it can
//! upset the line editor or swallow the end marker. The prompt is an end marker too, for the lines
//! that a shell abandons after Ctrl-C or an error.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use russh::ChannelMsg;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use crate::pool::{Input, Lease, Purpose};
use crate::remote::{Script, text};
use crate::run::launch::IS_FOREIGN;
use crate::run::markers::{Item, Markers, Pid};
use crate::run::transcript::Recorder;
use crate::run::{STOP_TIME, in_seconds, stop_with};
use crate::{End, Error, Host, Interruption, Result, Stream, Transport};

const CONTROL_C: u8 = 0x03;
/// The time that a command gets to start before Ctrl-C. If the key comes as bash forks, the command
/// runs on, and may take the terminal from the shell, which then exits.
const START_TIME: Duration = Duration::from_millis(200);

/// Turns off whatever would print, edit or record the lines typed from here on.
const QUIET: &str = "stty -echo -onlcr; unset HISTFILE PROMPT_COMMAND TMOUT MAILCHECK PS0; PS2=; \
    export PAGER=cat GIT_PAGER=cat SYSTEMD_PAGER=cat; \
    [ -z \"${BASH_VERSION-}\" ] || set +o emacs +o vi +o history +H; \
    [ -z \"${ZSH_VERSION-}\" ] || eval 'unsetopt zle prompt_cr prompt_sp bang_hist; setopt prompt_subst; \
    unset RPS1 precmd_functions preexec_functions; precmd() { :; }; preexec() { :; }'";

pub(super) struct Shell {
    lease: Lease,
    pub keyboard: Input,
    markers: Markers,
    items: VecDeque<Item>,
    stage: Stage,
    /// When the last command began.
    began: Instant,
    pid: Option<Pid>,
    last_code: i32,
    pub cwd: Option<String>,
}

/// How far a typed command has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Typed,
    Begun,
    Ended,
}

impl Shell {
    /// Starts a shell, in `directory` if that still exists.
    pub async fn open(host: &Host, directory: Option<&str>) -> Result<Self> {
        let target = host.target();
        let lease = host.lease(Purpose::Command).await?;
        text::require_posix(lease.link.posix || target.transport == Transport::Shell, "a session")?;
        let _ = lease.request_terminal("dumb", true).await;
        let _ = lease.writer.request_shell(true).await;
        let mut shell = Self {
            keyboard: lease.input(),
            lease,
            markers: Markers::new(),
            items: VecDeque::new(),
            stage: Stage::Ended,
            began: Instant::now(),
            pid: None,
            last_code: 0,
            cwd: None,
        };

        let (name, limit) = (&target.name, target.shell_ready_timeout);
        let set_up = shell.set_up(target.sudo_password.is_some(), directory);
        let fault = match timeout(limit, set_up).await {
            Ok(Some(())) => return Ok(shell),
            Ok(None) if shell.lease.ending.is_refused => {
                return Err(Error::Refused(format!("{name} refuses a terminal or a shell")));
            }
            Ok(None) => "ended before it was ready".into(),
            Err(_) => format!("was not ready within {limit:?}"),
        };
        Err(Error::Connect(format!("the shell on {name} {fault}")))
    }

    /// Types the set-up once a second, as start-up files and gateways may swallow input.
    async fn set_up(&mut self, answers_sudo: bool, directory: Option<&str>) -> Option<()> {
        let sudo = if answers_sudo { self.markers.export_sudo_prompt() } else { ":".into() };
        let enter = directory.map_or_else(
            || ":".into(),
            |it| format!("cd -- \"$({})\"", text::print_bytes(it.as_bytes())),
        );
        let prompt = self.markers.print("end \\$? \\$PWD");
        let pid = self.markers.print("pid $$ ${SSH_CONNECTION-}");
        let end = self.markers.print("end 0 $PWD");
        // The first line is valid in every login shell, and replaces one that is not POSIX.
        let lines = format!(
            " sh -c '{IS_FOREIGN}' && exec sh -i\n {QUIET}\n{sudo}; {enter}; hr_prompt=$({prompt}); PS1=$hr_prompt; {pid}; {end}\n"
        );
        let mut again = tokio::time::interval(Duration::from_secs(1));
        loop {
            tokio::select! {
                _ = again.tick(), if self.pid.is_none() => self.keyboard.send(lines.clone().into_bytes()).ok()?,
                item = self.next() => match item? {
                    Item::Pid(id) => self.pid = Some(id),
                    Item::End { cwd, .. } if self.pid.is_some() => {
                        self.cwd = Some(cwd);
                        return Some(());
                    }
                    _ => {}
                },
            }
        }
    }

    /// Set when the shell is gone.
    pub fn closed(&self) -> &CancellationToken {
        &self.lease.closed
    }

    pub fn has_link(&self) -> bool {
        self.lease.link.is_alive()
    }

    /// `None` once the shell is gone. Cancel-safe.
    async fn next(&mut self) -> Option<Item> {
        while self.items.is_empty() {
            if let ChannelMsg::Data { data } | ChannelMsg::ExtendedData { data, .. } =
                self.lease.receive().await?
            {
                self.items.extend(self.markers.split(data));
            }
        }
        self.items.pop_front()
    }

    /// What the shell's background processes have printed since the last command.
    pub async fn idle_output(&mut self) -> Bytes {
        let mut output = Vec::new();
        while output.len() < 1 << 20 {
            tokio::select! {
                biased;
                Some(item) = self.next() => if let Item::Output(bytes) = item { output.extend(bytes) },
                () = std::future::ready(()) => break,
            }
        }
        output.into()
    }

    /// Types a command. It must be followed to its end before the next one is typed.
    pub fn start(&self, command: &str) {
        let begin = self.markers.print("begin");
        let end = self.markers.print("end $? $PWD");
        let status = if self.last_code == 0 {
            String::new()
        } else {
            format!("(exit {}) && :; ", self.last_code)
        };
        let command = text::print_bytes(command.as_bytes());
        // The redirections hide these steps from `set -x`, and the markers from `exec >file`.
        // The empty line resets the parser of bash 5.2, which an unclosed quote in `eval` upsets.
        let line = format!(
            "\n{{ hr_command=$({command}); {begin}; {status}}} >/dev/tty 2>/dev/null; \
             eval \"$hr_command\"; {{ {end}; hr_command=; PS1=$hr_prompt; }} >/dev/tty 2>/dev/null\n"
        );
        let _ = self.keyboard.send(line.into_bytes());
    }

    pub async fn follow(&mut self, host: &Host, recorder: &mut Recorder) -> End {
        self.stage = Stage::Typed;
        let stopped = recorder.stop.clone().cancelled_owned();
        if self.relay_until(stopped, Stage::Ended, recorder).await {
            let confirmed = self.stop(host, recorder).await;
            return End::Stopped { why: Interruption::Cancelled, confirmed };
        }
        if self.stage == Stage::Ended {
            return End::Exited(self.last_code);
        }
        self.lease.close();
        self.lease.ending.end()
    }

    /// Passes output on until `goal` is reached or the shell is gone. Tells whether `limit` came first.
    async fn relay_until(
        &mut self,
        limit: impl Future<Output = ()>,
        goal: Stage,
        recorder: &mut Recorder,
    ) -> bool {
        let mut limit = pin!(limit);
        while self.stage != goal && self.stage != Stage::Ended {
            let item = tokio::select! {
                biased;
                () = &mut limit => return true,
                item = self.next() => item,
            };
            match (item, self.stage) {
                (None, _) => break,
                (Some(Item::Begin { .. }), _) => {
                    self.stage = Stage::Begun;
                    self.began = Instant::now();
                }
                (Some(Item::Output(bytes)), Stage::Begun) => {
                    recorder.output(Stream::Stdout, bytes).await
                }
                (Some(Item::SudoPrompt), Stage::Begun) => recorder.answer_sudo(),
                (Some(Item::End { code, cwd }), Stage::Begun) => {
                    self.last_code = code;
                    self.cwd = Some(cwd);
                    self.stage = Stage::Ended;
                }
                (Some(_), _) => {}
            }
        }
        false
    }

    /// Presses Ctrl-C. If that does not bring the prompt back, the shell is killed along with the command.
    async fn stop(&mut self, host: &Host, recorder: &mut Recorder) -> bool {
        self.relay_until(in_seconds(3), Stage::Begun, recorder).await;
        self.relay_until(sleep_until(self.began + START_TIME), Stage::Ended, recorder).await;
        let first_press = Instant::now();
        // A shell can miss the key while it is starting the command.
        for _ in 0..3 {
            if self.stage == Stage::Begun {
                let _ = self.keyboard.send(vec![CONTROL_C]);
                self.relay_until(in_seconds(1), Stage::Ended, recorder).await;
            }
        }
        if self.stage == Stage::Ended
            && let Ok(is_gone) = timeout(STOP_TIME, self.stop_forgotten(first_press)).await
        {
            return is_gone;
        }
        let has_other_channel =
            host.target().transport == Transport::Exec && !self.closed().is_cancelled();
        let confirmed = match &self.pid {
            Some(pid) if has_other_channel => {
                stop_with(Script::STOP_SHELL, host, pid.arguments()).await.unwrap_or(false)
            }
            _ => self.lease.ending.status.is_some(),
        };
        self.lease.close();
        confirmed
    }

    /// Ends what the shell started and lost track of as Ctrl-C came. Tells whether it is known to be gone.
    async fn stop_forgotten(&mut self, first_press: Instant) -> bool {
        // The margin is for the script's own start on a busy host.
        let age = first_press.elapsed().as_secs() + 3;
        self.start(&format!(r#"{} $$ "${{!:-0}}" {age}"#, Script::STOP_FORGOTTEN.command(&[])));
        let mut has_begun = false;
        while let Some(item) = self.next().await {
            match item {
                Item::Begin { .. } => has_begun = true,
                // Any other failure means that the script could not run, as with a broken PATH.
                Item::End { code, .. } if has_begun => return code != 1,
                _ => {}
            }
        }
        self.lease.close();
        false
    }
}
