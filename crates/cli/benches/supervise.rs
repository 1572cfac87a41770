//! What `handrail run` costs: to start, for each byte of output, and while it watches.
//!
//! `cargo bench --bench supervise [start|output|watch]`. The last two read `/proc`, and so need Linux.

use std::io;
use std::process::{Command, Stdio};

use test_support::Sandbox;
use test_support::timing::{interleave, report, selected, time};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
const OUTPUT_MEGABYTES: u32 = 600;
const WATCH_SECONDS: u32 = 20;

fn main() {
    let sandbox = Sandbox::default();
    sandbox.git(&["init", "--quiet"]);
    sandbox.write(".env", "API_TOKEN=Zq81mXw7Lp03Kd55Rt62\nPORT=3000\n");
    if selected("start") {
        start(&sandbox);
    }
    if selected("output") {
        output(&sandbox);
    }
    if selected("watch") {
        watch(&sandbox);
    }
}

fn supervised(sandbox: &Sandbox, text: &str) -> Command {
    let mut command = sandbox.command(HANDRAIL);
    command.args(["run", "-c", text]).stdin(Stdio::null());
    command
}

fn start(sandbox: &Sandbox) {
    println!("| Start | Time | Peer | Its time | Ratio |\n|---|---|---|---|---|");
    for text in ["true", "echo hello"] {
        let mut ours = supervised(sandbox, text);
        let mut bash = sandbox.command("/bin/bash");
        bash.args(["-c", text]);
        let times = interleave(500, || ours.output().unwrap(), || bash.output().unwrap());
        report(&format!("`handrail run -c '{text}'`"), "`bash -c`", times);
    }
}

fn output(sandbox: &Sandbox) {
    println!(
        "\n| Output | MB/s | Peak memory after 6 MB | After {OUTPUT_MEGABYTES} MB |\n|---|---|---|---|"
    );
    let line = |number: u32| {
        format!(
            "2027-01-02T10:00:{:02}Z INFO compiled src/module_{number}/index.ts in {} ms\n",
            number % 60,
            number % 977
        )
    };
    let log: String = (0..20_000).map(line).collect();
    sandbox.write("megabyte", &log[..1_000_000]);
    let peak = "grep VmHWM /proc/$PPID/status >&2";
    let print = |count: u32| format!("cat {}", "megabyte ".repeat(count as usize));
    let text = format!("{}; {peak}; {}; {peak}", print(6), print(OUTPUT_MEGABYTES - 6));

    let mut command = supervised(sandbox, &text);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = io::BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
    let elapsed = time(|| io::copy(&mut stdout, &mut io::sink()).unwrap());
    let peaks = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let peaks: Vec<&str> =
        peaks.lines().map(|line| line.trim_start_matches("VmHWM:").trim()).collect();
    let speed = f64::from(OUTPUT_MEGABYTES) / elapsed.as_secs_f64();
    println!("| A build log | {speed:.0} | {} |", peaks.join(" | "));
}

fn watch(sandbox: &Sandbox) {
    println!("\n| Watching for {WATCH_SECONDS} s | Share of a core |\n|---|---|");
    let sleep = format!("sleep {WATCH_SECONDS}");
    let sleepers = format!("for i in $(seq 500); do {sleep} & done");
    let cases = [
        ("One sleeping process", sleep),
        ("500 sleeping processes", format!("{sleepers}; wait")),
        (
            "500 processes, with new ones starting all the time",
            format!("{sleepers}; while ((SECONDS < {WATCH_SECONDS})); do /bin/true; done"),
        ),
    ];
    for (name, text) in cases {
        // The first field is the keeper's processor time in nanoseconds.
        let mut command =
            supervised(sandbox, &format!("{text}; cut -d ' ' -f 1 /proc/$PPID/schedstat; exit"));
        let mut nanoseconds = 0.0;
        let elapsed = time(|| {
            let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
            nanoseconds = output.trim().parse::<f64>().unwrap();
        });
        println!("| {name} | {:.2}% |", nanoseconds / 1e7 / elapsed.as_secs_f64());
    }
}
