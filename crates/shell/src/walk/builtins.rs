//! The commands that change the shell itself.

use handrail_core::Dialect;

use super::conditions::evaluate;
use super::{Status, Walker};
use crate::Word;
use crate::budget::Result;

/// The variable that holds what `pushd` has saved, newest last.
const SAVED_FOLDERS: &str = "saved folders";

impl Walker<'_> {
    pub(super) fn bash_builtin(&mut self, words: &[Word]) -> Result<Status> {
        let skipped =
            words.iter().take_while(|it| matches!(&*it.text, "builtin" | "command")).count();
        let Some((name, arguments)) = words[skipped..].split_first() else { return Ok(None) };
        let name = name.text.as_str();
        let number = || arguments.first().map_or(1, |word| word.text.parse().unwrap_or(usize::MAX));
        match name {
            "true" | ":" | "/bin/true" | "/usr/bin/true" | "sleep" => return Ok(Some(true)),
            "false" => return Ok(self.ended(Some(false))),
            "test" => return Ok(self.ended(evaluate(arguments))),
            "[" => {
                return Ok(self.ended(arguments.split_last().and_then(|(_, rest)| evaluate(rest))));
            }
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                self.declare(name, arguments)?;
            }
            "unset" => self.unset(arguments)?,
            "set" => self.set_options(arguments),
            "exit" | "logout" => self.exit(),
            "exec" if !arguments.is_empty() => self.exit(),
            "return" => self.return_from_call(),
            "break" | "continue" => self.leave_loops(number(), name == "continue"),
            "printf"
                if let [option, name, ..] = arguments
                    && option.text == "-v" =>
            {
                self.forget(&name.text)?;
            }
            "echo" | "printf" | "date" => {}
            _ => {
                self.fallible_builtin(name, arguments)?;
                return Ok(self.ended(None));
            }
        }
        Ok(None)
    }

    fn fallible_builtin(&mut self, name: &str, arguments: &[Word]) -> Result<()> {
        match name {
            "cd" | "pushd" | "popd" => {
                let is_option = |word: &&Word| word.text.len() > 1 && word.text.starts_with('-');
                self.change_folder(name, arguments.iter().find(|word| !is_option(word)))?;
            }
            "read" => self.read(arguments, "dinNptu", "REPLY")?,
            "mapfile" | "readarray" => self.read(arguments, "dnOsuCc", "MAPFILE")?,
            "getopts" => {
                let given = arguments.get(1).map(|name| name.text.as_str());
                for name in given.into_iter().chain(["OPTARG", "OPTIND"]) {
                    self.forget(name)?;
                }
            }
            "let" | "eval" => self.forget_assigned(arguments)?,
            "source" | "." => self.shell.has_sourced = true,
            "shift" => self.shift(arguments.first())?,
            "wait" => self.jobs.wait(arguments),
            "fg" => self.jobs.resume(arguments),
            "disown" if arguments.iter().any(|option| option.text == "-a") => {
                self.jobs.release_all();
            }
            "disown" if arguments.is_empty() => self.jobs.release(&[Word::literal("%")]),
            "disown" => self.jobs.release(arguments),
            "kill" => self.kill(arguments),
            "pkill" | "killall" => self.jobs.release_all(),
            "xargs" if arguments.iter().any(|word| word.text == "kill") => self.jobs.release_all(),
            _ => {}
        }
        Ok(())
    }

    fn kill(&mut self, arguments: &[Word]) {
        if arguments.first().is_some_and(|signal| matches!(&*signal.text, "-0" | "-l")) {
            return;
        }
        let whole_group = arguments.last().is_some_and(|target| target.text == "0");
        let is_own_shell = |word: &Word| matches!(word.last_variable(), Some("$" | "BASHPID"));
        if whole_group || arguments.iter().any(is_own_shell) {
            self.frames.iter_mut().for_each(|frame| frame.escaped = true);
            self.jobs.release_all();
        }
        self.jobs.release(arguments);
    }

    /// The builtins of PowerShell and cmd; `name` is in lower case.
    pub(super) fn windows_builtin(&mut self, name: &str, arguments: &[Word]) -> Result<Status> {
        let has =
            |option: &str| arguments.iter().any(|word| word.text.eq_ignore_ascii_case(option));
        let is_powershell = self.dialect == Dialect::PowerShell;
        match name {
            "cd" | "chdir" | "sl" | "set-location" | "pushd" | "push-location" => {
                let verb = if name.starts_with("push") { "pushd" } else { "cd" };
                let folder =
                    if is_powershell { path_argument(arguments) } else { cmd_folder(arguments) };
                if folder.is_some() || (is_powershell && verb == "cd") {
                    self.change_folder(verb, folder.as_ref())?;
                }
            }
            "cd.." | "cd\\" => self.change_folder("cd", Some(&Word::literal(&name[2..])))?,
            "popd" | "pop-location" => self.change_folder("popd", None)?,
            "exit" | "throw" if is_powershell => self.exit(),
            "return" => self.return_from_call(),
            "break" | "continue" if is_powershell => {
                // A label may name any enclosing loop.
                let levels = if arguments.is_empty() { 1 } else { usize::MAX };
                self.leave_loops(levels, name == "continue");
            }
            "wait-job" | "wjb" if !has("-timeout") => self.jobs.wait(&[]),
            "receive-job" | "rcjb" if has("-wait") => self.jobs.wait(&[]),
            "stop-job" | "spjb" => self.jobs.release_all(),
            "start-sleep" | "sleep" => return Ok(Some(true)),
            _ => {}
        }
        Ok(None)
    }

    fn change_folder(&mut self, verb: &str, target: Option<&Word>) -> Result<()> {
        let here = self.scope.working_folder("$PWD");
        self.budget.spend(here.weight() * 2)?;
        let mut saved = if verb == "cd" { Vec::new() } else { self.saved_folders()? };
        let target = match target {
            Some(word) if verb != "cd" && word.text.starts_with('+') => None,
            _ if verb == "popd" => saved.pop(),
            Some(word) if word.text == "-" => self.scalar("OLDPWD", "$OLDPWD"),
            Some(word) => Some(word.clone()),
            None if verb == "cd" => self.scalar("HOME", "~"),
            None => saved.pop(),
        };
        match target {
            Some(target) if target.text.is_empty() => {}
            Some(target) => self.scope.enter(&target),
            None => self.scope.lose_folder(),
        }
        if verb != "cd" {
            saved.extend((verb == "pushd").then(|| here.clone()));
            self.set(SAVED_FOLDERS, saved)?;
        }
        self.set("OLDPWD", vec![here])
    }

    fn saved_folders(&self) -> Result<Vec<Word>> {
        let mut saved = self.elements(SAVED_FOLDERS)?;
        saved.retain(|folder| !folder.text.contains(SAVED_FOLDERS));
        Ok(saved)
    }
}

/// The path given to a PowerShell command, by name or by position.
fn path_argument(arguments: &[Word]) -> Option<Word> {
    let mut arguments = arguments.iter();
    while let Some(word) = arguments.next() {
        let Some(option) = word.text.strip_prefix('-').filter(|option| !option.is_empty()) else {
            return Some(word.clone());
        };
        let (name, value) = option.split_once(':').unwrap_or((option, ""));
        match &*name.to_ascii_lowercase() {
            "path" | "literalpath" | "lp" if !value.is_empty() => {
                return Some(word.slice_from(name.len() + 2));
            }
            "erroraction" | "ea" | "stackname" if value.is_empty() => drop(arguments.next()),
            _ => {}
        }
    }
    None
}

/// cmd's `cd` takes the rest of the line, blanks and all.
fn cmd_folder(arguments: &[Word]) -> Option<Word> {
    let switches = arguments.iter().take_while(|word| word.text.eq_ignore_ascii_case("/d")).count();
    (switches < arguments.len()).then(|| Word::joined(&arguments[switches..], ' '))
}
