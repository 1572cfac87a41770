//! Finds calls by name among the tokens of a scripting language.

use std::collections::{HashMap, HashSet};

use handrail_shell::{HoleKind, Word};

use super::tokens::Token::{self, Symbol, Text};

/// A call, with the variables in its arguments replaced by the strings that they were set to.
pub(super) struct Call<'a> {
    pub receiver: &'a str,
    pub name: &'a str,
    pub arguments: Vec<Token<'a>>,
}

impl<'a> Call<'a> {
    pub fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.arguments.iter().copied().filter_map(Token::text)
    }

    pub fn opens_to_write(&self) -> bool {
        self.texts().any(|mode| matches!(mode, "w" | "wb" | "w+" | "a" | "ab" | "r+"))
    }

    /// The path that the first argument spells.
    pub fn path(&self) -> Option<Word> {
        const PLUMBING: &str = "{r,os,path,Path,pathlib,expanduser,expand_path,join,resolve,File,Dir,str,glob,require,process,env,environ}";
        let start = self.arguments.iter().position(|token| {
            !token.is(PLUMBING) && !matches!(token, Symbol(_) | Text("os" | "path"))
        })?;
        let (first, rest) = self.arguments[start..].split_first()?;
        let under_home = match *first {
            Text("HOME") | Token::Word("home" | "homedir" | "HOME") => {
                let inside = rest.iter().copied().find_map(Token::text);
                inside.map(|text| format!("/{text}")).unwrap_or_default()
            }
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
        Some(Word { text: format!("~{under_home}"), ..Word::hole(HoleKind::Home, "~") })
    }
}

/// The calls among `tokens` whose names are in one of the lists.
pub(super) fn calls<'a>(tokens: &[Token<'a>], names: &[&str]) -> Vec<Call<'a>> {
    const LONGEST_ARGUMENTS: usize = 48;
    let wanted: HashSet<&str> = names.iter().flat_map(|list| list.split(' ')).collect();
    let mut variables = HashMap::new();
    let mut calls = Vec::new();
    for (at, window) in tokens.windows(2).enumerate() {
        let Token::Word(name) = window[0] else { continue };
        match (window[1], tokens.get(at + 2..).unwrap_or_default()) {
            (Symbol('='), [value @ Text(_), Symbol('\n' | ';'), ..]) => {
                variables.insert(name, *value);
            }
            (Symbol('='), _) => {
                variables.remove(name);
            }
            (Symbol('(') | Text(_), _) if wanted.contains(name) => {
                let mut depth = 0;
                let inside = tokens[at + 1..].iter().take(LONGEST_ARGUMENTS).take_while(|token| {
                    depth += i32::from(**token == Symbol('(')) - i32::from(**token == Symbol(')'));
                    depth > 0 || !matches!(token, Symbol(')' | ';' | '\n'))
                });
                let known = |&token: &Token<'a>| match token {
                    Token::Word(name) => variables.get(name).copied().unwrap_or(token),
                    _ => token,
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
