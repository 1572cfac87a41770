//! Finds the Redis and Mongo commands that lose data.

use handrail_programs::matches;

use super::general::SCRIPTING;
use super::tokens::Token::{Symbol, Word};
use super::tokens::tokens;

/// What the commands would lose, one on each line, as a phrase to follow "it".
pub(super) fn redis_loss(commands: &str) -> Option<&'static str> {
    commands.lines().map(str::trim).find_map(|line| {
        if matches("{flushall,flushdb}{, *}", line) || matches("eval *flush{all,db}*", line) {
            Some("deletes every key")
        } else if matches("{del,unlink} *$(*", line) || matches("eval *{del,unlink}*'keys'*", line)
        {
            Some("deletes every key that a search finds")
        } else if matches("{shutdown nosave,cluster reset,ft.dropindex * dd}*", line) {
            Some("throws away the server's data")
        } else {
            None
        }
    })
}

/// What the script would lose, as a phrase to follow "it".
pub(super) fn mongo_loss(script: &str) -> Option<&'static str> {
    let tokens = tokens(script, SCRIPTING);
    (0..tokens.len()).find_map(|at| match tokens[at..] {
        [Word("dropDatabase"), Symbol('(' | ':'), ..] => Some("drops a database"),
        [Symbol('.'), Word("drop"), Symbol('('), ..] => Some("drops a collection"),
        [Word("dropAllUsers"), Symbol('('), ..] => Some("deletes every user"),
        [Word("deleteMany" | "remove"), Symbol('('), Symbol('{'), Symbol('}'), ..]
        | [Word("deleteMany"), Symbol('('), Symbol(')'), ..] => {
            Some("deletes every document of a collection")
        }
        [Word("updateMany"), Symbol('('), Symbol('{'), Symbol('}'), ..] => {
            Some("overwrites every document of a collection")
        }
        _ => None,
    })
}
