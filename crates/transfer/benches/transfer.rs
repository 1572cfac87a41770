//! Transfers beside `sftp`, `tar | ssh` and `rsync`, over one real sshd and a delaying link.
//!
//! With no argument it runs the rows that have a target. Words select rows by name: `large`,
//! `small`, `mixed`, `redeploy`, `memory`, `150ms`, `upload` and so on, or `/` for every row.
//! `target` adds the condition that the row has a target.
//!
//! Both sides start logged in: the peers share a master connection. Each timed transfer of ours
//! opens its channels anew, as the peers do, except in the rows marked `warm`.

use std::fs::{self, File};
use std::future::{Future, ready};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use handrail_ssh::{Caller, Host};
use handrail_transfer::Direction::{Download, Upload};
use handrail_transfer::{
    Change, Direction, Plan, Progress, Refusals, Settings, Supervisor, Transfer, Transfers,
    Verification,
};
use tempfile::TempDir;
use test_sshd::{Link, Sshd};
use test_support::timing::{median, report, selected, time};
use tokio::runtime::Runtime;

const ROUND_TRIPS: [u64; 4] = [0, 10, 50, 150];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Load {
    /// One file of 256 MiB.
    Large,
    /// 1,000 files of 4 KiB.
    Small,
    /// npm's own `node_modules`.
    Mixed,
    /// 5,000 files of up to 16 KiB in 250 folders.
    Project,
}

/// How a source changes before each copy to a target that has its last version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Edit {
    /// Two files of the project are rewritten.
    TwoFiles,
    /// 1 MiB of the large file is written over.
    Overwritten,
    /// 1 MiB is inserted into it.
    Inserted,
    /// Eight single bytes of it change, which samples miss.
    Scattered,
}

impl Edit {
    fn apply(self, source: &Path, round: u64) {
        let paths = match self {
            Self::TwoFiles => ["7/3/1.js", "19/8/2.js"].map(|name| source.join(name)).to_vec(),
            _ => vec![source.to_owned()],
        };
        for path in paths {
            let mut content = fs::read(&path).unwrap();
            let place = fastrand::usize(..content.len() / 2);
            match self {
                Self::TwoFiles => content.push(b'\n'),
                Self::Overwritten => fastrand::fill(&mut content[place..place + (1 << 20)]),
                Self::Inserted => {
                    content.splice(place..place, (0..1 << 20).map(|_| fastrand::u8(..)));
                }
                Self::Scattered => (1..=8).for_each(|part| content[place / 4 * part] ^= 1),
            }
            fs::write(&path, content).unwrap();
            // `rsync` goes by size and time, and rounds may be less than a second apart.
            let time = SystemTime::now() + Duration::from_secs(2 * round + 2);
            File::open(path).unwrap().set_modified(time).unwrap();
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Row {
    load: Load,
    edit: Option<Edit>,
    direction: Direction,
    round_trip: u64,
    verify: bool,
    warm: bool,
}

impl Row {
    fn all() -> Vec<Self> {
        let mut rows = Vec::new();
        for round_trip in ROUND_TRIPS {
            for direction in [Upload, Download] {
                let plain = |load| Self {
                    load,
                    edit: None,
                    direction,
                    round_trip,
                    verify: true,
                    warm: false,
                };
                let edited = |load, edit| Self { edit: Some(edit), ..plain(load) };
                rows.extend([Load::Large, Load::Small, Load::Mixed].map(plain));
                rows.push(Self { warm: true, ..plain(Load::Small) });
                rows.push(edited(Load::Project, Edit::TwoFiles));
                let edits = [Edit::Overwritten, Edit::Inserted, Edit::Scattered];
                rows.extend(edits.map(|edit| edited(Load::Large, edit)));
                if round_trip == 0 {
                    rows.push(Self { verify: false, ..plain(Load::Large) });
                }
            }
        }
        rows
    }

    fn name(self) -> String {
        let load = match self.edit {
            Some(edit) => format!("redeploy/{edit:?}"),
            None => format!("{:?}", self.load),
        };
        let verify = if self.verify { "" } else { "/unverified" };
        let warm = if self.warm { "/warm" } else { "" };
        let direction = self.direction.name();
        format!("{}/{}ms/{direction}{verify}{warm}", load.to_lowercase(), self.round_trip)
    }

    fn has_target(self) -> bool {
        let is_extra = self.warm || matches!(self.edit, Some(Edit::Inserted | Edit::Scattered));
        !self.verify || (self.round_trip == 50 && !is_extra)
    }

    /// The peer that a target names comes first. `sftp` takes minutes over a distant tree.
    fn peers(self) -> &'static [&'static str] {
        match (self.load, self.round_trip) {
            _ if self.edit.is_some() => &["rsync"],
            (Load::Large, _) => &["sftp", "rsync"],
            (_, 0) => &["tar over ssh", "rsync", "sftp"],
            _ => &["tar over ssh", "rsync"],
        }
    }
}

struct Unsupervised;

impl Supervisor for Unsupervised {
    fn screen(&self, _: &[Change]) -> Refusals {
        Refusals::new()
    }

    fn review(&self, _: &Plan) -> impl Future<Output = Refusals> {
        ready(Refusals::new())
    }

    fn progress(&self, _: Progress) {}
}

/// Our client and OpenSSH's, both logged in over the same link.
struct Route<'a> {
    runtime: &'a Runtime,
    host: Host,
    options: String,
    _link: Link,
    _control: TempDir,
}

impl<'a> Route<'a> {
    fn new(runtime: &'a Runtime, sshd: &Sshd, round_trip: u64) -> Self {
        let link = Link::with_round_trip(sshd.port(), Duration::from_millis(round_trip));
        let port = if round_trip == 0 { sshd.port() } else { link.port() };
        let host = Host::new(sshd.target(port)).unwrap();
        runtime.block_on(host.connect()).unwrap();
        let control = tempfile::tempdir().unwrap();
        let (options, folder) = (sshd.client_options(port).join(" "), control.path().display());
        let options = format!("{options} -oControlPath={folder}/master");
        shell(&format!("ssh {options} -MNf 127.0.0.1"));
        Self { runtime, host, options, _link: link, _control: control }
    }

    fn transfers(&self, verify: bool) -> Transfers {
        Transfers::new(
            self.host.clone(),
            Settings { verify, local_roots: None, ..Settings::default() },
        )
    }

    fn copy(&self, transfers: &Transfers, direction: Direction, from: &Path, to: &Path) {
        let (local, remote) = if direction == Upload { (from, to) } else { (to, from) };
        let remote = remote.display().to_string();
        let request = Transfer::new(direction, local, remote);
        let report =
            self.runtime.block_on(transfers.run(&request, &Caller::default(), &Unsupervised));
        let report = report.unwrap();
        let unverified = matches!(report.verification, Verification::Unverified(_));
        assert!(report.failed.is_empty() && !unverified && report.bytes > 0, "{report}");
    }

    fn peer_command(&self, peer: &str, direction: Direction, from: &Path, to: &Path) -> String {
        let slash = if from.is_dir() { "/" } else { "" };
        let (options, from, to) = (&self.options, from.display(), to.display());
        let ssh = format!("ssh {options} 127.0.0.1");
        let (pack, unpack) = (format!("tar -cC {from} ."), format!("mkdir {to} && tar -xC {to}"));
        let (sftp, rsync) =
            (format!("sftp {options} -b- 127.0.0.1"), format!("rsync -ae 'ssh {options}'"));
        match (peer, direction) {
            ("sftp", Upload) => format!("echo put -rp {from} {to} | {sftp}"),
            ("sftp", Download) => format!("echo get -rp {from} {to} | {sftp}"),
            ("rsync", Upload) => format!("{rsync} {from}{slash} 127.0.0.1:{to}"),
            ("rsync", Download) => format!("{rsync} 127.0.0.1:{from}{slash} {to}"),
            (_, Upload) => format!("{pack} | {ssh} '{unpack}'"),
            (_, Download) => format!("{ssh} '{pack}' | ({unpack})"),
        }
    }

    /// Times bringing a copy up to date after each edit, beside `rsync`.
    fn measure_redeploy(&self, row: Row, edit: Edit, original: &Path) {
        let copies = tempfile::tempdir().unwrap();
        let [source, ours, theirs] = ["source", "ours", "theirs"].map(|it| copies.path().join(it));
        for copy in [&source, &ours, &theirs] {
            shell(&format!("cp -a {} {}", original.display(), copy.display()));
        }
        let rsync = self.peer_command("rsync", row.direction, &source, &theirs);
        let round = |round| {
            edit.apply(&source, round);
            let cold = self.transfers(row.verify);
            (time(|| self.copy(&cold, row.direction, &source, &ours)), time(|| shell(&rsync)))
        };
        let (ours, theirs) = (0..5).map(round).unzip();
        report(&row.name(), "rsync", (median(ours), median(theirs)));
    }

    /// Times ours and each peer in turn, and prints the medians.
    fn measure(&self, row: Row, source: &Path, peers: &[&str]) {
        let copies = tempfile::tempdir().unwrap();
        let mut targets = (0..).map(|number| copies.path().join(format!("copy-{number}")));
        let mut timed = |copy: &dyn Fn(&Path)| {
            let target = targets.next().unwrap();
            let took = time(|| copy(&target));
            // Trees stay until the end: ext4 is slow to reuse inodes that were just freed.
            let _ = fs::remove_file(target);
            took
        };
        let warm = self.transfers(row.verify);
        if row.warm {
            timed(&|to| self.copy(&warm, row.direction, source, to));
        }
        let mut samples = vec![Vec::new(); peers.len() + 1];
        let is_slow = row.load == Load::Large && row.round_trip >= 50;
        for _ in 0..if is_slow { 3 } else { 7 } {
            let cold = self.transfers(row.verify);
            let transfers = if row.warm { &warm } else { &cold };
            samples[0].push(timed(&|to| self.copy(transfers, row.direction, source, to)));
            for (peer, samples) in peers.iter().zip(&mut samples[1..]) {
                samples
                    .push(timed(&|to| shell(&self.peer_command(peer, row.direction, source, to))));
            }
        }
        let medians: Vec<_> = samples.into_iter().map(median).collect();
        for (peer, &theirs) in peers.iter().zip(&medians[1..]) {
            report(&row.name(), peer, (medians[0], theirs));
        }
    }
}

fn shell(command: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).env_clear().env("PATH", "/usr/bin:/bin");
    let status = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.unwrap().success(), "{command}");
}

fn write_random(path: &Path, length: u64) {
    let mut random = File::open("/dev/urandom").unwrap().take(length);
    io::copy(&mut random, &mut File::create(path).unwrap()).unwrap();
}

/// The source of `load`, made in `folder` on first use.
fn source(folder: &Path, load: Load) -> PathBuf {
    let path = folder.join(format!("{load:?}"));
    match load {
        Load::Mixed => return test_support::tool("node/env/lib/node_modules/npm/node_modules"),
        _ if path.exists() => {}
        Load::Large => write_random(&path, 256 << 20),
        Load::Project => {
            for number in 0..5000 {
                let folder = path.join(format!("{}/{}", number / 200, number / 20 % 10));
                fs::create_dir_all(&folder).unwrap();
                write_random(
                    &folder.join(format!("{}.js", number % 20)),
                    fastrand::u64(2..16 << 10),
                );
            }
        }
        Load::Small => {
            fs::create_dir(&path).unwrap();
            (0..1000).for_each(|number| write_random(&path.join(format!("{number}.bin")), 4 << 10));
        }
    }
    path
}

/// Prints this process's peak memory while it copies what `make` makes, in each direction.
fn measure_memory(runtime: &Runtime, sshd: &Sshd, name: &str, make: impl Fn(&Path)) {
    if words().is_empty() || !selected(name) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (route, source) = (Route::new(runtime, sshd, 0), folder.path().join("source"));
    make(&source);
    for direction in [Upload, Download] {
        // Resets the peak to what is in use now.
        fs::write("/proc/self/clear_refs", "5").unwrap();
        let target = folder.path().join(direction.name());
        let took = time(|| route.copy(&route.transfers(true), direction, &source, &target));
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        let peak: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
        println!(
            "| {name}/{} | {took:.2?} | peak memory | {} MiB | |",
            direction.name(),
            peak >> 10
        );
    }
}

fn words() -> Vec<String> {
    std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect()
}

fn main() {
    let (runtime, sshd) = (Runtime::new().unwrap(), Sshd::start());
    let only_targets = words().is_empty() || words().contains(&"target".into());
    println!("| Case | Handrail | Peer | Its time | Ratio |\n|---|---|---|---|---|");

    // First, because the delaying link runs in this process too, and its buffers would count.
    measure_memory(&runtime, &sshd, "memory/4GiB", |path| {
        File::create(path).unwrap().set_len(4 << 30).unwrap();
    });
    measure_memory(&runtime, &sshd, "memory/100000-files", |root| {
        for number in 0..100_000 {
            let folder = root.join(format!("node_modules/package-{}/lib", number / 50));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(format!("module-{number}.js")), number.to_string()).unwrap();
        }
    });

    let sources = tempfile::tempdir().unwrap();
    for row in Row::all() {
        if !selected(&row.name()) || (only_targets && !row.has_target()) {
            continue;
        }
        let route = Route::new(&runtime, &sshd, row.round_trip);
        let source = source(sources.path(), row.load);
        match row.edit {
            Some(edit) => route.measure_redeploy(row, edit, &source),
            None if only_targets => route.measure(row, &source, &row.peers()[..1]),
            None => route.measure(row, &source, row.peers()),
        }
    }
}
