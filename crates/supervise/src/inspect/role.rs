//! What a command line says that a process is for.

use crate::sample::Role;

/// Words of a program's name, subcommand or script that mean tests.
const TEST_WORDS: [&str; 22] = [
    "ava",
    "bats",
    "bench",
    "benchmark",
    "ctest",
    "cypress",
    "e2e",
    "jest",
    "mocha",
    "nextest",
    "phpunit",
    "playwright",
    "prove",
    "pytest",
    "rspec",
    "spec",
    "surefire",
    "test",
    "tests",
    "tox",
    "unittest",
    "vitest",
];
/// Words that make it a server or a watcher after all, as in `test-server.js` and `jest --watch`.
const SERVICE_WORDS: [&str; 5] = ["serve", "server", "ui", "watch", "watchall"];
/// Later arguments are data.
const TELLING_ARGUMENTS: usize = 4;

pub(super) fn of(arguments: &[String]) -> Role {
    // Folders are often named after tests, whatever is in them.
    let names: Vec<String> = arguments
        .iter()
        .take(TELLING_ARGUMENTS)
        .take_while(|argument| !matches!(argument.as_str(), "-c" | "-lc" | "-e"))
        .map(|argument| argument.rsplit('/').next().unwrap_or(argument).to_lowercase())
        .collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    if let ["timeout" | "gtimeout", ..]
    | ["handrail", "run", ..]
    | ["handrail", "jobs", "wait", ..] = names[..]
    {
        return Role::TimeLimit;
    }
    let has_any = |list: &[&str]| {
        let mut words = names.iter().flat_map(|name| name.split(|c: char| !c.is_alphanumeric()));
        words.any(|word| list.contains(&word))
    };
    if has_any(&TEST_WORDS) && !has_any(&SERVICE_WORDS) { Role::TestRunner } else { Role::Plain }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles() {
        let cases = [
            ("/usr/bin/timeout 20 python app.py", Role::TimeLimit),
            ("/opt/bin/handrail jobs wait 2", Role::TimeLimit),
            ("python3 -m pytest -q", Role::TestRunner),
            ("cargo test", Role::TestRunner),
            ("node api.spec.js", Role::TestRunner),
            ("node /tmp/tests/app.js", Role::Plain),
            ("node test-server.js", Role::Plain),
            ("node jest --watch", Role::Plain),
            ("bash -c test", Role::Plain),
            ("npx latest", Role::Plain),
        ];
        for (line, expected) in cases {
            let arguments: Vec<String> = line.split(' ').map(String::from).collect();
            assert_eq!(of(&arguments), expected, "{line}");
        }
    }
}
