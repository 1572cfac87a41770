//! A server, a link to it, and a source and a target for one direction.

use std::fs;
use std::future::{Future, ready};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use handrail_ssh::{Caller, Host, Target};
use handrail_transfer::Direction::{Download, Upload};
use handrail_transfer::{
    Change, Direction, Error, Plan, Progress, Refusals, Report, Settings, Supervisor, Transfer,
    Transfers,
};
use tempfile::TempDir;
use test_sshd::{Builder, Link, Sshd};

use crate::tree::describe;

pub const BOTH: [Direction; 2] = [Upload, Download];

pub struct Rig {
    pub direction: Direction,
    /// Neither this nor `target` exists at first. Each is alone in its folder.
    pub source: PathBuf,
    pub target: PathBuf,
    pub transfers: Transfers,
    pub host: Host,
    pub link: Link,
    pub sshd: Sshd,
    folder: TempDir,
}

impl Rig {
    pub fn new(direction: Direction) -> Self {
        Self::on(direction, Sshd::builder())
    }

    pub fn on(direction: Direction, server: Builder) -> Self {
        Self::distant(direction, server, Duration::ZERO)
    }

    pub fn distant(direction: Direction, server: Builder, round_trip: Duration) -> Self {
        let sshd = server.start();
        let link = Link::with_round_trip(sshd.port(), round_trip);
        let host = Host::new(sshd.target(link.port())).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let [source, target] = ["from", "to"].map(|side| folder.path().join(side).join("item"));
        for path in [&source, &target] {
            fs::create_dir(path.parent().unwrap()).unwrap();
        }
        let transfers = Transfers::new(host.clone(), Settings::default());
        Self { direction, source, target, transfers, host, link, sshd, folder }.set(|_| {})
    }

    /// Starts afresh with other settings. At first only the scratch folder is allowed locally.
    #[must_use]
    pub fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        let local_roots = Some(vec![self.folder().to_owned()]);
        let mut settings = Settings { local_roots, ..Settings::default() };
        change(&mut settings);
        self.transfers = Transfers::new(self.host.clone(), settings);
        self
    }

    /// Logs in anew with changed host settings, as another server process would.
    #[must_use]
    pub fn reconnect(mut self, change: impl FnOnce(&mut Target)) -> Self {
        let mut target = self.host.target().clone();
        change(&mut target);
        self.host = Host::new(target).unwrap();
        self.set(|_| {})
    }

    /// Allows one connection only, as a login with a one-time code does.
    #[must_use]
    pub fn on_one_connection(self) -> Self {
        let rig = self.reconnect(|target| target.max_connections = 1);
        rig.set(|settings| settings.keep_warm = Duration::from_hours(1))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn target_folder(&self) -> &Path {
        self.target.parent().unwrap()
    }

    pub fn request(&self, source: &Path, target: &Path) -> Transfer {
        let (local, remote) =
            if self.direction == Upload { (source, target) } else { (target, source) };
        Transfer::new(self.direction, local, remote.to_str().unwrap())
    }

    pub async fn run(&self, request: Transfer) -> Result<Report, Error> {
        self.transfers.run(&request, &Caller::default(), &Watcher::default()).await
    }

    pub async fn copy(&self) -> Result<Report, Error> {
        self.run(self.request(&self.source, &self.target)).await
    }

    pub async fn copy_watched(&self, watcher: &Watcher) -> Result<Report, Error> {
        let request = self.request(&self.source, &self.target);
        self.transfers.run(&request, &watcher.caller, watcher).await
    }

    /// Copies, and checks that the target is then like the source, with nothing left beside it.
    pub async fn mirror(&self) -> Report {
        let report = self.copy().await.unwrap();
        assert_eq!(failures(&report), [""; 0]);
        self.assert_mirrored();
        report
    }

    #[track_caller]
    pub fn assert_mirrored(&self) {
        assert_eq!(describe(&self.target), describe(&self.source), "{:?}", self.direction);
        assert_eq!(crate::tree::names(self.target_folder()), ["item"]);
    }
}

/// The paths that failed.
pub fn failures(report: &Report) -> Vec<&str> {
    report.failed.iter().map(|failure| failure.path.as_str()).collect()
}

type Hook<T> = Option<Box<dyn Fn(T) + Send + Sync>>;

/// A supervisor that records what it is told.
#[derive(Default)]
pub struct Watcher {
    pub caller: Caller,
    /// Entries whose remote path holds this text are refused.
    pub refuses: Option<&'static str>,
    /// Entries whose remote path holds this text are left out.
    pub screens: Option<&'static str>,
    pub on_review: Hook<()>,
    pub on_progress: Hook<Progress>,
    pub reviewed: Mutex<Vec<Change>>,
    pub progress: Mutex<Vec<Progress>>,
}

impl Supervisor for Watcher {
    fn screen(&self, copies: &[Change]) -> Refusals {
        refuse(copies, self.screens, "secret")
    }

    fn review(&self, plan: &Plan) -> impl Future<Output = Refusals> {
        self.on_review.iter().for_each(|hook| hook(()));
        self.reviewed.lock().unwrap().extend_from_slice(&plan.changes);
        ready(refuse(&plan.changes, self.refuses, "held"))
    }

    fn progress(&self, progress: Progress) {
        self.progress.lock().unwrap().push(progress);
        self.on_progress.iter().for_each(|hook| hook(progress));
    }
}

fn refuse(changes: &[Change], text: Option<&str>, reason: &str) -> Refusals {
    let is_hit = |index: &usize| text.is_some_and(|text| changes[*index].remote.contains(text));
    (0..changes.len()).filter(is_hit).map(|index| (index, reason.into())).collect()
}

/// A server whose SFTP packets pass through Perl statements, which see each one in `$_`.
/// The script lives as long as the returned folder.
pub fn filtered(requests: &str, replies: &str) -> (Builder, TempDir) {
    let filter = |edit: &str| {
        format!(
            "perl -e '$| = 1; while (read STDIN, $n, 4) {{ read STDIN, $_, unpack(\"N\", $n); \
             {edit}; print pack(\"N/a\", $_) }}'"
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("sftp");
    let pipeline =
        [&filter(requests), "/usr/lib/openssh/sftp-server", &filter(replies)].join(" | ");
    fs::write(&script, pipeline).unwrap();
    (Sshd::builder().config(format!("Subsystem sftp /bin/sh {}", script.display())), folder)
}

/// Runs the test `name` again behind `wrapper`. True in that inner run, which does the work.
pub fn is_inside(wrapper: &[&str], name: &str) -> bool {
    const MARK: &str = "HANDRAIL_INNER_TEST";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(std::env::current_exe().unwrap());
    let inner = test_support::run(command.args(["--exact", name]).env(MARK, "1"), "");
    assert!(inner.stdout.contains("ok. 1 passed"), "{}{}", inner.stdout, inner.stderr);
    false
}

/// The name of the error's variant.
pub fn variant(error: &handrail_transfer::Error) -> String {
    format!("{error:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}
