//! Rewrites `link-order.ld`, which has the linker put the functions that a hook runs side by side.
//!
//! Run `cargo run --example link_order` on x86-64 Linux with valgrind, after a change to the hook's
//! path or to the compiler. A list that is out of date only makes hooks slower.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use handrail_hosts::Host;
use regex_lite::Regex;
use test_agents::Sample;
use test_support::{Sandbox, run};

const COMMANDS: [&str; 4] = [
    "git status --short && grep -rn session src 2>&1 | tail -n 20",
    "ls -la; cat README.md",
    "cd src && sed -n '1,40p' \"$PWD/main.rs\" | head -20",
    "git diff HEAD~1 -- '*.rs'; find . -name '*.md' -not -path './target/*'",
];
const OUTPUT: &str = "src/routes.rs:118:    let token = store.load(&request.id).await?;\n";
/// What a newer processor runs instead. Valgrind hides AVX-512 and the SHA instructions.
const FOR_NEWER_PROCESSORS: [&str; 3] =
    ["*libc.a:*-evex*(.text*)", "*libc.a:*-avx512*(.text*)", "*.sha2.*(.text.*sha256*x86_sha*)"];

/// The addresses of the instructions that ran.
type Addresses = BTreeSet<u64>;

fn main() {
    let sandbox = Sandbox::default();
    let map = sandbox.temp().join("map");
    let profiler = Profiler { program: build(&map), sandbox };
    let script = script(&fs::read_to_string(map).unwrap(), &profiler.tiers());
    fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("link-order.ld"), script).unwrap();
}

/// Builds the release executable, with a map of where each function went.
fn build(map: &Path) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["rustc", "--release", "--package=handrail", "--bin=handrail", "--"]);
    cargo.arg(format!("-Clink-arg=-Wl,-Map={}", map.display()));
    assert!(cargo.status().unwrap().success());
    env::current_exe().unwrap().ancestors().nth(3).unwrap().join("release/handrail")
}

struct Profiler {
    program: PathBuf,
    sandbox: Sandbox,
}

impl Profiler {
    /// What runs for nearly every call, and what runs for many.
    fn tiers(&self) -> [Addresses; 2] {
        self.sandbox.shell("git init -q && echo API_KEY=8fKq2LmZx91TbWc7 > .env");
        self.hook("claude", "start", "");

        // Many people have no config file.
        let mut usual = self.hook("claude", "call", COMMANDS[0]);
        let config = self.sandbox.home().join(Sandbox::CONFIG);
        self.sandbox.write(config, "[budget]\nmaxCalls = 1000\n");
        usual.extend(self.hook("claude", "call", COMMANDS[0]));
        usual.extend(self.hook("claude", "result", COMMANDS[0]));
        let mut common =
            self.executed(&["run", "--host", "pi", "-c", "echo hello", "--", "sh", "-c"], "");
        for command in COMMANDS {
            common.extend(self.hook("claude", "call", command));
        }
        for host in Host::ALL {
            for moment in Sample::MOMENTS {
                common.extend(self.hook(host.name(), moment, COMMANDS[0]));
            }
        }
        [usual, common]
    }

    fn hook(&self, host: &str, moment: &str, command: &str) -> Addresses {
        let cwd = &self.sandbox.project();
        let sample = Sample { host, session: host, cwd, call_id: "1", command, text: OUTPUT };
        self.executed(&["hook", host], &sample.event(moment).to_string())
    }

    fn executed(&self, arguments: &[&str], input: &str) -> Addresses {
        let profiles = tempfile::tempdir().unwrap();
        let mut valgrind = self.sandbox.command("valgrind");
        valgrind.args(["--tool=callgrind", "--dump-instr=yes", "--compress-pos=no"]);
        valgrind.arg(format!("--callgrind-out-file={}/%p", profiles.path().display()));
        valgrind.arg(&self.program).args(arguments);
        run(&mut valgrind, input);

        let mut addresses = Addresses::new();
        for profile in fs::read_dir(&profiles).unwrap() {
            let profile = fs::read_to_string(profile.unwrap().path()).unwrap();
            let instructions = profile.lines().filter_map(|line| line.strip_prefix("0x"));
            addresses.extend(instructions.filter_map(|line| hex(line.split(' ').next()?)));
        }
        assert!(!addresses.is_empty(), "valgrind recorded nothing");
        addresses
    }
}

/// What is known of the sections that one pattern matches.
#[derive(Default)]
struct Matched {
    /// The first tier in which one of them ran.
    tier: Option<usize>,
    /// One of them never ran, as happens with a generic function.
    has_unused: bool,
}

fn script(map: &str, tiers: &[Addresses]) -> String {
    let section = Regex::new(r"(?m)^ *(\w+) +\w+ +(\w+) +\d+ +(.+):\((\.text.*)\)$").unwrap();
    let patterns = Patterns::new();
    let mut by_pattern: BTreeMap<String, Matched> = BTreeMap::new();
    for found in section.captures_iter(map) {
        let (_, [start, size, file, name]) = found.extract();
        let (start, size) = (hex(start).unwrap(), hex(size).unwrap());
        let matched = by_pattern.entry(patterns.of(file, name)).or_default();
        let tier = tiers.iter().position(|ran| ran.range(start..start + size).next().is_some());
        matched.tier = matched.tier.into_iter().chain(tier).min();
        matched.has_unused |= tier.is_none();
    }

    let mut used: Vec<_> =
        by_pattern.iter().filter(|(_, matched)| matched.tier.is_some()).collect();
    used.sort_by_key(|(_, matched)| (matched.tier, matched.has_unused));
    let mut script = String::from("/* Generated by examples/link_order.rs. */\n");
    script.push_str("SECTIONS { .text.hook : {\n");
    let profiled = used.iter().map(|(pattern, _)| pattern.as_str());
    for pattern in FOR_NEWER_PROCESSORS.into_iter().chain(profiled) {
        writeln!(script, "{pattern}").unwrap();
    }
    script + "} } INSERT BEFORE .text;\n"
}

/// Names sections without the hashes that change from one build to the next.
struct Patterns {
    archive_member: Regex,
    rust_object: Regex,
    hash: Regex,
}

impl Patterns {
    fn new() -> Self {
        Self {
            archive_member: Regex::new(r"/(lib\w+\.a)\((.*)\)$").unwrap(),
            rust_object: Regex::new(r"\.(\w+)\.\w+-cgu").unwrap(),
            hash: Regex::new(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]{10,11}_|\.llvm\.\d+").unwrap(),
        }
    }

    fn of(&self, file: &str, section: &str) -> String {
        let file = if let Some(found) = self.archive_member.captures(file) {
            format!("*{}:{}", &found[1], &found[2])
        } else if let Some(found) = self.rust_object.captures(file) {
            format!("*.{}.*", &found[1])
        } else if section == ".text" {
            format!("*/{}", file.rsplit('/').next().unwrap_or(file))
        } else {
            "*".to_owned()
        };
        format!("{file}({})", self.hash.replace_all(section, "*"))
    }
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}
