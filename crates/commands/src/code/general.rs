//! Finds the plain calls that matter in inline Python, JavaScript, Ruby, Perl and PHP.
//!
//! Only arguments that the text spells out are followed. Nothing is evaluated.

use std::collections::HashMap;

use handrail_core::Dialect;
use handrail_programs::Rule;
use handrail_shell::{Hole, HoleKind, Word};

use super::tokens::Token::{self, Symbol, Text};
use super::tokens::{Syntax, tokens};
use crate::location::with_wildcards;

pub(super) const SCRIPTING: Syntax =
    Syntax { line_comments: &["#", "// "], backslash_escapes: true };

/// The paths that `code` deletes, each with whether it deletes a whole tree.
pub(crate) fn deletions(code: &str) -> Vec<(Word, bool)> {
    const TREES: &[&str] = &[
        "rmtree",
        "rm_rf",
        "rm_r",
        "remove_dir",
        "remove_entry",
        "remove_entry_secure",
        "remove_tree",
        "removeSync",
        "emptyDirSync",
        "rimrafSync",
    ];
    const FILES: &[&str] = &[
        "unlink",
        "unlinkSync",
        "rm",
        "rm_f",
        "rmSync",
        "rmdirSync",
        "remove",
        "delete",
        "truncateSync",
    ];
    let calls = calls(code, &[TREES, FILES].concat());
    let is_file_call = |call: &&Call<'_>| {
        !matches!(call.name, "remove" | "delete")
            || matches!(call.receiver, "os" | "File" | "Deno" | "fs")
    };
    let deletion = |call: &Call<'_>| {
        Some((
            call.path()?,
            TREES.contains(&call.name) || call.arguments.iter().any(|token| token.is("recursive")),
        ))
    };
    let found: Vec<_> = calls.iter().filter(is_file_call).map(deletion).collect();
    // A deletion of some variable, in code that globs once, is a deletion of what the glob finds.
    let globs = if found.contains(&None) || code.contains("unlink glob") {
        self::calls(code, &["glob", "globSync"])
    } else {
        Vec::new()
    };
    let pattern = match globs.as_slice() {
        [glob] if matches!(glob.receiver, "" | "glob" | "Dir" | "fs") => glob.path(),
        _ => None,
    };
    found
        .into_iter()
        .flatten()
        .chain(pattern.map(|pattern| (with_wildcards(pattern), false)))
        .collect()
}

/// The paths that `code` reads, if it also prints.
pub(crate) fn printed_files(code: &str) -> Vec<Word> {
    if calls(code, &["print", "log", "puts", "echo", "p"]).is_empty() {
        return Vec::new();
    }
    let reads = calls(code, &["open", "read", "read_text", "readFileSync", "file_get_contents"]);
    reads.iter().filter(|call| !call.opens_to_write()).filter_map(Call::path).collect()
}

/// The paths that `code` writes.
pub(crate) fn written_files(code: &str) -> Vec<Word> {
    let writes = calls(
        code,
        &["open", "write_text", "writeFileSync", "appendFileSync", "file_put_contents"],
    );
    writes
        .iter()
        .filter(|call| call.name != "open" || call.opens_to_write())
        .filter_map(Call::path)
        .collect()
}

/// The command lines that `code` hands to a shell.
pub(crate) fn shell_commands(code: &str) -> Vec<String> {
    let line = |call: &Call<'_>| match call.arguments.as_slice() {
        [Symbol('['), list @ ..] => {
            let words =
                list.iter().filter(|&&token| token != Symbol(',')).map_while(|token| match token {
                    Text(word) => Some(handrail_shell::quote(word, Dialect::Bash)),
                    _ => None,
                });
            Some(words.collect::<Vec<_>>().join(" "))
        }
        [Text(line)] | [Text(line), Symbol(','), ..] => Some((*line).to_owned()),
        _ => None,
    };
    calls(code, &["system", "execSync", "shell_exec", "run", "call", "check_call", "check_output"])
        .iter()
        .filter_map(line)
        .collect()
}

/// The SQL that `code` runs against a database that outlives it.
pub(super) fn queries(code: &str) -> Vec<&str> {
    if code.contains(":memory:") {
        return Vec::new();
    }
    let first_text =
        |call: &Call<'_>| call.arguments.iter().take(3).any(|token| matches!(token, Text(_)));
    let calls = calls(code, &["execute", "executescript", "query", "exec"]);
    let texts = calls.into_iter().filter(first_text).filter_map(|call| call.texts().next());
    texts.collect()
}

/// The rule that `code` falls under if it plainly never ends.
pub(crate) fn endless_rule(code: &str) -> Option<Rule> {
    const WAYS_OUT: &[&str] = &[
        "break",
        "last",
        "exit",
        "_exit",
        "die",
        "return",
        "raise",
        "throw",
        "except",
        "close",
        "shutdown",
        "unref",
        "clearInterval",
        "Thread",
        "alarm",
        "yield",
    ];
    let tokens = tokens(code, SCRIPTING);
    if tokens.iter().any(|token| matches!(token, Token::Word(word) if WAYS_OUT.contains(word))) {
        return None;
    }
    (0..tokens.len()).find_map(|at| match tokens[at..] {
        [Token::Word("serve_forever" | "run_forever"), Symbol('('), ..] => Some(Rule::Server),
        [Symbol('.'), Token::Word("listen"), Symbol('('), ..]
            if code.contains("require") || code.contains("createServer") =>
        {
            Some(Rule::Server)
        }
        [Token::Word("setInterval"), Symbol('('), ..]
        | [Token::Word("while"), Token::Word("True" | "1"), Symbol(':'), ..]
        | [Token::Word("while"), Symbol('('), Token::Word("true" | "1"), Symbol(')'), ..] => {
            Some(Rule::Endless)
        }
        _ => None,
    })
}

/// A call, with the variables in its arguments replaced by the strings that they were set to.
struct Call<'a> {
    receiver: &'a str,
    name: &'a str,
    arguments: Vec<Token<'a>>,
}

impl<'a> Call<'a> {
    fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.arguments
            .iter()
            .filter_map(|token| if let Text(text) = token { Some(*text) } else { None })
    }

    fn opens_to_write(&self) -> bool {
        self.texts().any(|mode| matches!(mode, "w" | "wb" | "w+" | "a" | "ab" | "r+"))
    }

    /// The path that the first argument spells.
    fn path(&self) -> Option<Word> {
        const PLUMBING: &str = "{r,os,path,Path,pathlib,expanduser,expand_path,join,resolve,File,Dir,str,glob,require,process,env,environ}";
        let start = self.arguments.iter().position(|token| {
            !token.is(PLUMBING) && !matches!(token, Symbol(_) | Text("os" | "path"))
        })?;
        let (first, rest) = self.arguments[start..].split_first()?;
        let under_home = match *first {
            Text("HOME") | Token::Word("home" | "homedir" | "HOME") => rest
                .iter()
                .find_map(
                    |token| if let Text(text) = token { Some(format!("/{text}")) } else { None },
                )
                .unwrap_or_default(),
            Text(text) if text.starts_with('~') => text[1..].to_owned(),
            Text(text)
                if !text.is_empty()
                    && !text.contains('{')
                    && rest.first() != Some(&Symbol('+')) =>
            {
                return Some(Word::literal(text));
            }
            _ => return None,
        };
        Some(Word {
            holes: vec![Hole { range: 0..1, kind: HoleKind::Home }],
            ..Word::literal(format!("~{under_home}"))
        })
    }
}

fn calls<'a>(code: &'a str, names: &[&str]) -> Vec<Call<'a>> {
    const LONGEST_ARGUMENTS: usize = 48;
    if !names.iter().any(|name| code.contains(name)) {
        return Vec::new();
    }
    let tokens = tokens(code, SCRIPTING);
    let (mut variables, mut calls) = (HashMap::new(), Vec::new());
    for (at, window) in tokens.windows(2).enumerate() {
        let Token::Word(name) = window[0] else { continue };
        match (window[1], tokens.get(at + 2..).unwrap_or_default()) {
            (Symbol('='), [value @ Text(_), Symbol('\n' | ';'), ..]) => {
                variables.insert(name, *value);
            }
            (Symbol('='), _) => {
                variables.remove(name);
            }
            (Symbol('(') | Text(_), _) if names.contains(&name) => {
                let mut depth = 0;
                let inside = tokens[at + 1..].iter().take(LONGEST_ARGUMENTS).take_while(|token| {
                    depth += i32::from(**token == Symbol('(')) - i32::from(**token == Symbol(')'));
                    depth > 0 || !matches!(token, Symbol(')' | ';' | '\n'))
                });
                let known = |&token: &Token<'a>| {
                    if let Token::Word(name) = token {
                        variables.get(name).copied().unwrap_or(token)
                    } else {
                        token
                    }
                };
                let mut arguments: Vec<Token<'a>> =
                    inside.skip(usize::from(window[1] == Symbol('('))).map(known).collect();
                let receiver = match tokens[..at] {
                    [.., Token::Word(receiver), Symbol('.')] => receiver,
                    // `Path("x").unlink()` has its argument in front.
                    [.., Token::Word("Path"), Symbol('('), path, Symbol(')'), Symbol('.')] => {
                        arguments.insert(0, path);
                        "Path"
                    }
                    _ => "",
                };
                calls.push(Call { receiver, name, arguments });
            }
            _ => {}
        }
    }
    calls
}
