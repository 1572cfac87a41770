//! The slowest inputs that repeating one short text can make.
//!
//! `cargo bench -p handrail-redact --bench hostile -- [--show] [TEXT...]` repeats each anchor of the matchers with each of
//! a list of endings, each sample of the tests, and the rows of each kind of block. It prints the slowest.
//! `--show` prints all that are too slow. With a `TEXT`, it repeats only those, in which `\n` is a line break.

use std::{collections::BTreeSet, io, time::Duration};

use handrail_redact::Redactor;
use test_support::timing::time;

/// The files that list the anchors. Every string in them is tried, so a new anchor is too.
const ANCHOR_LISTS: [&str; 4] = [
    include_str!("../src/anchor.rs"),
    include_str!("../src/name.rs"),
    include_str!("../src/find/command.rs"),
    include_str!("../src/find/shapes.rs"),
];
/// One sample a line.
const SAMPLES: [&str; 3] = [
    include_str!("../tests/redact/secrets.txt"),
    include_str!("../tests/redact/harmless.txt"),
    include_str!("outputs.txt"),
];
#[rustfmt::skip]
const ENDINGS: [&str; 26] = [
    "", " ", "\n", "=", "=\n", ":", ":\n", ": ", "=\"", "\"", "(", ",", ">", "/", ".", "_", ",a\n", "|a\n", "  a\n",
    "=a ", "=a1b2c3d4 ", ": a1b2c3d4\n", "=\"a1b2c3d4\" ", " a b c d e f g ", " abcdefgh ", "(a,\"abcdefgh\",",
];
/// What opens a block, and a row to repeat in it.
const BLOCKS: [(&str, &str); 20] = [
    ("", "key,token\n"),
    ("", "id,name,password\n"),
    ("", "| id | password |\n"),
    ("id,password\n", "1,a\n"),
    ("id,password\n", ",\n"),
    ("id,password\n", "1,Tulip1987\n"),
    ("id,password\n", ","),
    ("token,token,token\n", "abcdefghijkl,abcdefghijkl,abcdefghijkl\n"),
    ("insert into a (id, password) values ", "(1,'a'),"),
    ("insert into a (id, password) values\n", "(1,'Tulip1987'),\n"),
    ("insert into a (", "\n"),
    ("", "insert into a (token) values (1),"),
    ("data:\n", "  a: YWJjZGVm\n"),
    ("data:\n", "\n"),
    ("password: |\n", "  Tulip1987\n"),
    ("password: |\n", "\n"),
    ("-----BEGIN PRIVATE KEY-----\n", "\n"),
    ("-----BEGIN PRIVATE KEY-----\n", "q7Lm2Zx9Rt4Vb8NcW3yH\n"),
    ("", "QyNTUxOQAAACBq7Lm2Zx9Rt4Vb8NcW3yHk5Dp1Fs6Gj0Ae2Uo7Xi4Tn9Bv3Mw8Cz\n"),
    ("", "A=q7Lm2Zx9Rt4Vb8NcW3yH\n"),
];
const KNOWN: &str = "Zq81mXw7Lp03Kd55Rt6Bn2";
/// What has no anchor.
const OTHERS: [&str; 12] = [
    "@",
    "a@",
    "a:abcdefgh@a ",
    "a@a.a:abcdefgh ",
    "\n",
    "a",
    "\\",
    "\x1b",
    "\x1b[m",
    "\x1b[1m.",
    "Zq81mXw7Lp",
    "Zq81mXw7Lp03Kd55Rt6Bn2",
];

/// Every case is tried at the first length, and the slowest again at the second, which is past every window.
const LENGTHS: [usize; 2] = [4 << 10, 160 << 10];
const RETRIED: usize = 40;
/// A tenth of the speed for ordinary text, in MB/s.
const TARGET: f64 = 50.0;

fn main() {
    let dotenv = format!("DB_PASSWORD=Tulip1987!\nAPI_KEY={KNOWN}\n");
    let redactor = Redactor::new().with_file(".env", dotenv.as_bytes());
    let mut cases: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !["--bench", "--show"].contains(&argument.as_str()))
        .map(|unit| Case { opening: "", unit: unit.replace("\\n", "\n"), speed: 0.0 })
        .collect();
    if cases.is_empty() {
        cases = all_cases();
    }
    let shows_all = std::env::args().any(|argument| argument == "--show");
    for length in LENGTHS {
        for case in &mut cases {
            case.measure(&redactor, length);
        }
        cases.sort_by(|one, other| one.speed.total_cmp(&other.speed));
        let slow = cases.partition_point(|case| case.speed < TARGET);
        println!("At {length} bytes, {slow} of {} inputs are below {TARGET} MB/s", cases.len());
        if shows_all {
            cases[..slow].iter().for_each(Case::print);
            return;
        }
        cases.truncate(RETRIED);
    }
    cases.iter().for_each(Case::print);
}

struct Case {
    opening: &'static str,
    unit: String,
    /// In MB/s.
    speed: f64,
}

impl Case {
    /// Takes the best of some runs, since other programs can only slow one down.
    fn measure(&mut self, redactor: &Redactor, length: usize) {
        let text = self.opening.to_owned() + &self.unit.repeat(length / self.unit.len());
        let run = |_| time(|| redactor.copy(text.as_bytes(), io::sink()));
        let best = (0..7).map(run).min().unwrap_or(Duration::MAX);
        self.speed = f64::from(u32::try_from(text.len()).unwrap()) / best.as_secs_f64() / 1e6;
    }

    fn print(&self) {
        let text = format!("{}{}", self.opening, self.unit).escape_debug().to_string();
        println!("{:4.0} MB/s {text:.100}", self.speed);
    }
}

fn all_cases() -> Vec<Case> {
    let mut units = BTreeSet::from(OTHERS.map(str::to_owned));
    for line in ANCHOR_LISTS.iter().flat_map(|list| list.lines()) {
        for anchor in anchors_in(line).unwrap_or_default() {
            units.extend(ENDINGS.map(|ending| format!("{anchor}{ending}")));
        }
    }
    for sample in SAMPLES.iter().flat_map(|samples| samples.lines()) {
        let sample = sample.replace(['«', '»'], "").replace('⏎', "\n").replace('→', "\t");
        units.extend([format!("{sample}\n"), format!("{sample} ")]);
    }
    let blocks = BLOCKS.into_iter().map(|(opening, row)| (opening, row.to_owned()));
    let cases = units.into_iter().map(|unit| ("", unit)).chain(blocks);
    cases.map(|(opening, unit)| Case { opening, unit, speed: 0.0 }).collect()
}

/// All the texts of a row such as `(Anchor::Sql, &["copy "]),`, or else the first argument of a call.
fn anchors_in(line: &str) -> Option<Vec<String>> {
    if line.trim_start().starts_with('(') {
        return serde_json::from_str(line.split_once(", &")?.1.strip_suffix("),")?).ok();
    }
    let (_, rest) = line.split_once("(\"").filter(|(before, _)| !before.contains("new"))?;
    let first = serde_json::Deserializer::from_str(&format!("\"{rest}")).into_iter().next()?;
    Some(vec![first.ok()?])
}
