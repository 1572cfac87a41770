//! One tokenizer for every embedded language: enough to tell code from strings and comments.

/// How a language marks comments and escapes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Syntax {
    /// What starts a comment that runs to the end of the line.
    pub line_comments: &'static [&'static str],
    /// A backslash escapes the next character of a string.
    pub backslash_escapes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword, an identifier or a number.
    Word(&'a str),
    /// The inside of a quoted string.
    Text(&'a str),
    Symbol(char),
}

impl<'a> Token<'a> {
    /// The inside of a quoted string.
    pub fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Whether this is a word that `pattern` matches, in any case.
    pub fn is(self, pattern: &str) -> bool {
        matches!(self, Self::Word(word) if handrail_programs::matches(pattern, word))
    }
}

/// The tokens of `code`. A line break is a symbol; other white space is dropped.
pub(super) fn tokens(mut code: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let length = if is_word(first) {
            let length = code.find(|c| !is_word(c)).unwrap_or(code.len());
            tokens.push(Token::Word(&code[..length]));
            length
        } else if matches!(first, '"' | '\'' | '`') {
            let (inside, length) = string(code, syntax);
            tokens.push(Token::Text(inside));
            length
        } else if syntax.line_comments.iter().any(|start| code.starts_with(start)) {
            code.find('\n').unwrap_or(code.len())
        } else if code.starts_with("/*") {
            code.find("*/").map_or(code.len(), |end| end + 2)
        } else {
            if first == '\n' || !first.is_whitespace() {
                tokens.push(Token::Symbol(first));
            }
            first.len_utf8()
        };
        code = &code[length..];
    }
    tokens
}

/// The inside of the string that `code` starts with, and its length with the quotes.
fn string(code: &str, syntax: Syntax) -> (&str, usize) {
    let is_triple =
        syntax.backslash_escapes && (code.starts_with("\"\"\"") || code.starts_with("'''"));
    let (quote, body) = code.split_at(if is_triple { 3 } else { 1 });
    let mut escaped = false;
    let end = body.char_indices().find(|&(at, c)| {
        let closes = !escaped && body[at..].starts_with(quote);
        escaped = syntax.backslash_escapes && !escaped && c == '\\';
        closes
    });
    end.map_or((body, code.len()), |(end, _)| (&body[..end], end + 2 * quote.len()))
}
