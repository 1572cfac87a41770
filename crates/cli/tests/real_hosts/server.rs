//! A process that runs beside a test, and no longer.

use std::io::{self, BufRead, BufReader, Lines, PipeReader, Write};
use std::process::{Child, Command, Stdio};

pub struct Server {
    child: Child,
    /// Its standard output and standard error.
    lines: Lines<BufReader<PipeReader>>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let (reader, writer) = io::pipe().expect("a pipe");
        command.stdin(Stdio::piped()).stdout(writer.try_clone().expect("a pipe")).stderr(writer);
        let child = command.spawn().expect("the server starts");
        // The command holds the writing end, which would hide the server's exit from the reader.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Self { child, lines: BufReader::new(reader).lines() }
    }

    pub fn write_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().expect("a pipe"), "{line}").expect("a reader");
    }

    /// The next line that holds `text`.
    pub fn line_with(&mut self, text: &str) -> String {
        let lines = self.lines.by_ref().map_while(Result::ok);
        lines
            .inspect(|line| println!("{line}"))
            .find(|line| line.contains(text))
            .expect("more output")
    }

    /// The loopback address that it announces, as `http://127.0.0.1:PORT`.
    pub fn address(&mut self) -> String {
        const LOOPBACK: &str = "http://127.0.0.1:";
        let line = self.line_with(LOOPBACK);
        let (_, rest) = line.split_once(LOOPBACK).expect("an address");
        LOOPBACK.chars().chain(rest.chars().take_while(char::is_ascii_digit)).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
