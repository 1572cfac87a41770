//! Judges text in each shell language. What follows a NUL is the content of every file that it names,
//! which reaches the readers of Makefiles, justfiles, scripts and SQL. Nothing is run.
#![no_main]

use std::path::Path;

use handrail_commands::{CommandLine, Machine, hangs, risks};
use handrail_core::{Dialect, ShellCall};

struct EveryFile<'a>(Option<&'a str>);

impl Machine for EveryFile<'_> {
    fn read(&self, _path: &Path) -> Option<String> {
        self.0.map(str::to_owned)
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let mut parts = text.splitn(2, '\0');
    let command = parts.next().unwrap_or_default();
    let machine = EveryFile(parts.next());
    for dialect in [Dialect::Bash, Dialect::PowerShell, Dialect::Cmd] {
        let cwd = Some("/home/me/project".into());
        let call = ShellCall { command: command.to_owned(), dialect, cwd, ..ShellCall::default() };
        let Ok(line) = CommandLine::new(&call, &machine) else { continue };
        for finding in [hangs(&line), risks(&line)].concat() {
            let span = finding.invocation().and_then(|invocation| invocation.span);
            assert!(span.is_none_or(|span| command.get(span.start..span.end).is_some()));
        }
    }
});
