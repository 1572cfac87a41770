//! Finds the plain calls that matter in inline Python, JavaScript, Ruby, Perl and PHP.
//!
//! Only arguments that the text spells out are followed. Nothing is evaluated.

use handrail_core::Dialect;
use handrail_programs::Rule;
use handrail_shell::Word;

use super::calls::{Call, calls};
use super::tokens::Token::{self, Symbol, Text};
use super::tokens::{Syntax, tokens};
use crate::location::with_wildcards;

pub(super) const SCRIPTING: Syntax =
    Syntax { line_comments: &["#", "// "], backslash_escapes: true };
/// Longer code is data in a heredoc, and is as opaque as a script in a file.
const LONGEST_CODE: usize = 1 << 20;

const DELETES_TREE: &str = "rmtree rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree removeSync emptyDirSync rimrafSync";
const DELETES_FILE: &str = "unlink unlinkSync rm rm_f rmSync rmdirSync remove delete truncateSync";
const GLOBS: &str = "glob globSync";
const PRINTS: &str = "print log puts echo p";
const READS: &str = "open read read_text readFileSync file_get_contents";
const WRITES: &str = "open write_text writeFileSync appendFileSync file_put_contents";
const SHELLS_OUT: &str = "system execSync shell_exec run call check_call check_output";
const QUERIES: &str = "execute executescript query exec";
const WAYS_OUT: &str = "break last exit _exit die return raise throw except close shutdown unref clearInterval Thread alarm yield";

/// Inline code, as far as its tokens tell.
pub(crate) struct Script<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    calls: Vec<Call<'a>>,
}

impl<'a> Script<'a> {
    pub fn read(text: &'a str) -> Self {
        let text = if text.len() > LONGEST_CODE { "" } else { text };
        let tokens = tokens(text, SCRIPTING);
        let calls = calls(
            &tokens,
            &[DELETES_TREE, DELETES_FILE, GLOBS, PRINTS, READS, WRITES, SHELLS_OUT, QUERIES],
        );
        Self { text, tokens, calls }
    }

    fn calls(&self, names: &'static str) -> impl Iterator<Item = &Call<'a>> {
        self.calls.iter().filter(move |call| names.split(' ').any(|name| name == call.name))
    }

    /// The paths that it deletes, each with whether it deletes a whole tree.
    pub fn deletions(&self) -> Vec<(Word, bool)> {
        let is_about_files = |call: &&Call<'_>| {
            !matches!(call.name, "remove" | "delete")
                || matches!(call.receiver, "os" | "File" | "Deno" | "fs")
        };
        let is_recursive =
            |call: &Call<'_>| call.arguments.iter().any(|token| token.is("recursive"));
        let trees = self.calls(DELETES_TREE).map(|call| Some((call.path()?, true)));
        let files = self
            .calls(DELETES_FILE)
            .filter(is_about_files)
            .map(|call| Some((call.path()?, is_recursive(call))));
        let mut found: Vec<_> = trees.chain(files).collect();
        // A deletion of some variable, in code that globs once, is a deletion of what the glob finds.
        if let [glob] = self.calls(GLOBS).collect::<Vec<_>>().as_slice()
            && matches!(glob.receiver, "" | "glob" | "Dir" | "fs")
            && (found.contains(&None) || self.text.contains("unlink glob"))
        {
            found.push(glob.path().map(|pattern| (with_wildcards(pattern), false)));
        }
        found.into_iter().flatten().collect()
    }

    /// The paths that it reads, if it also prints.
    pub fn printed_files(&self) -> Vec<Word> {
        let prints = self.calls(PRINTS).next().is_some();
        self.calls(READS)
            .filter(|call| prints && !call.opens_to_write())
            .filter_map(Call::path)
            .collect()
    }

    /// The paths that it writes, each with whether it replaces all that the file held.
    pub fn written_files(&self) -> Vec<(Word, bool)> {
        let keeps_content = |call: &Call<'_>| {
            call.name == "appendFileSync"
                || call.texts().any(|mode| matches!(mode, "a" | "ab" | "r+"))
                || call.arguments.iter().any(|token| token.is("FILE_APPEND"))
        };
        self.calls(WRITES)
            .filter(|call| call.name != "open" || call.opens_to_write())
            .filter_map(|call| Some((call.path()?, !keeps_content(call))))
            .collect()
    }

    /// The command lines that it hands to a shell.
    pub fn shell_commands(&self) -> impl Iterator<Item = String> {
        let quoted = |token: &Token<'a>| Some(handrail_shell::quote(token.text()?, Dialect::Bash));
        self.calls(SHELLS_OUT).filter_map(move |call| match call.arguments.as_slice() {
            [Symbol('['), list @ ..] => {
                let words = list.iter().filter(|&&token| token != Symbol(',')).map_while(quoted);
                Some(words.collect::<Vec<_>>().join(" "))
            }
            [Text(line)] | [Text(line), Symbol(','), ..] => Some((*line).to_owned()),
            _ => None,
        })
    }

    /// The SQL that it runs against a database that outlives it.
    pub(super) fn queries(&self) -> impl Iterator<Item = &'a str> {
        let is_lasting = !self.text.contains(":memory:");
        let starts_with_text =
            |call: &Call<'_>| call.arguments.iter().take(3).any(|token| matches!(token, Text(_)));
        self.calls(QUERIES)
            .filter(move |call| is_lasting && starts_with_text(call))
            .filter_map(|call| call.texts().next())
    }

    /// The rule that it falls under if it plainly never ends.
    pub fn endless_rule(&self) -> Option<Rule> {
        let is_node = self.text.contains("require") || self.text.contains("createServer");
        let rule = (0..self.tokens.len()).find_map(|at| match self.tokens[at..] {
            [Token::Word("serve_forever" | "run_forever"), Symbol('('), ..] => Some(Rule::Server),
            [Symbol('.'), Token::Word("listen"), Symbol('('), ..] if is_node => Some(Rule::Server),
            [Token::Word("setInterval"), Symbol('('), ..]
            | [Token::Word("while"), Token::Word("True" | "1"), Symbol(':'), ..]
            | [Token::Word("while"), Symbol('('), Token::Word("true" | "1"), Symbol(')'), ..] => {
                Some(Rule::Endless)
            }
            _ => None,
        });
        let has_way_out = WAYS_OUT.split(' ').any(|word| self.tokens.contains(&Token::Word(word)));
        if has_way_out { None } else { rule }
    }
}
