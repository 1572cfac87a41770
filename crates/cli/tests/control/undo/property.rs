//! Whatever a person and an agent do in turn, no content of the person's is beyond recovery.

use std::collections::BTreeSet;
use std::env;

use fastrand::Rng;
use test_support::Snapshot;

use crate::support::User;

const SEEDS: u64 = 3;
const STEPS: usize = 45;
const FILES: [&str; 8] = [
    "notes.md",
    ".env",
    "src/a.py",
    "src/b.py",
    "src/new.py",
    "data/dev.db",
    "docs/plan.md",
    "build/notes.md",
];
/// `A` and `B` stand for files, and `N` for a number that is used once.
const CALLS: [&str; 26] = [
    "echo agent N > A",
    "echo agent N >> A",
    "sed -i s/person/changed/ A",
    "cp A B",
    "mv A B",
    "ln -sf \"$PWD/A\" B",
    "rm A",
    "rm -rf \"$(dirname A)/\"*",
    "gzip -f A",
    "perl ../remove.pl 'A B'",
    "perl ../remove.pl '*/* *'",
    "perl ../empty.pl A",
    "git add -A",
    "git add -f A && git commit -qm N",
    "git rm -qf A",
    "git checkout -- A",
    "git checkout -qb branchN",
    "git checkout -qf main",
    "git reset -q --hard",
    "git reset -q --soft HEAD~",
    "git clean -qfdx",
    "git stash -qu",
    "git stash pop -q",
    "git stash drop -q",
    "git gc -q",
    "tar cf ../N.tar A && echo agent N > A && tar xf ../N.tar",
];

/// Set `SEEDS` for a longer search.
#[test]
fn no_content_of_the_persons_is_beyond_recovery() {
    let seeds = env::var("SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let taken: usize = (0..seeds).map(play).sum();
    assert!(taken > 0, "no call took anything, so nothing was tested");
}

/// Returns how many contents had to be recovered.
fn play(seed: u64) -> usize {
    let user = User::in_project();
    user.configure("[budget]\nenabled = false\n[repeat]\nenabled = false");
    let mut random = Rng::with_seed(seed);
    let mut history = Vec::new();
    let mut taken = BTreeSet::new();
    for number in 0..STEPS {
        let mut file = || FILES[random.usize(..FILES.len())];
        let (a, b) = (file(), file());
        match random.usize(..10) {
            0..=2 => {
                let edit = format!("mkdir -p \"$(dirname {a})\"; echo person {number} >> {a}");
                user.sandbox.try_shell(&edit);
                history.push(format!("person: {edit}"));
            }
            3 => drop(user.says("go on")),
            _ => {
                let call = fill(CALLS[random.usize(..CALLS.len())], a, b, number);
                let before = persons_contents(&user);
                if let Err(held) = user.attempts(&call)
                    && random.bool()
                {
                    user.approve(held.code());
                    user.does(&call);
                }
                taken.extend(before.difference(&persons_contents(&user)).cloned());
                history.push(call);
            }
        }
    }
    let count = taken.len();
    for id in ids(&user) {
        user.run(&["undo", &id], "");
        taken = &taken - &persons_contents(&user);
    }
    let lost: Vec<_> = taken.iter().map(|content| String::from_utf8_lossy(content)).collect();
    assert!(lost.is_empty(), "seed {seed} lost {lost:?}:\n{}", history.join("\n"));
    count
}

fn fill(template: &str, a: &str, b: &str, number: usize) -> String {
    let marks = regex_lite::Regex::new(r"(^|[ /'])([AB])\b|N\b").unwrap();
    let replacement = |found: &regex_lite::Captures<'_>| match found.get(2).map(|it| it.as_str()) {
        Some("A") => format!("{}{a}", &found[1]),
        Some(_) => format!("{}{b}", &found[1]),
        None => number.to_string(),
    };
    marks.replace_all(template, replacement).into_owned()
}

/// The whole contents of the files in which the person has written.
fn persons_contents(user: &User) -> BTreeSet<Vec<u8>> {
    let files = Snapshot::of(&user.sandbox.project()).without(".git");
    let is_theirs = |content: &&[u8]| content.windows(6).any(|word| word == b"person");
    files.contents().filter(is_theirs).map(<[u8]>::to_vec).collect()
}

/// Latest first.
fn ids(user: &User) -> Vec<String> {
    let list = user.output(&["undo", "--list"]);
    let first_words = list.lines().filter_map(|line| line.split(' ').next());
    first_words.filter(|word| word.parse::<u64>().is_ok()).map(str::to_owned).collect()
}
