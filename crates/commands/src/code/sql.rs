//! Finds the statements that lose data, by their tokens.

use std::collections::HashSet;

use super::tokens::{Syntax, Token, tokens};

const SQL: Syntax = Syntax { line_comments: &["--"], backslash_escapes: false };
const VERBS: &str = "{drop,truncate,delete,update,alter}";
const HOLDS_DATA: &str = "{table,tables,database,schema,keyspace,owned,tablespace,user,role,measurement,series,namespace}";
const HOLDS_NO_DATA: &str =
    "{constraint,index,key,foreign,primary,check,default,not,identity,expression,unique,ttl}";

/// What the first destructive statement in `sql` does, as a phrase to follow "it".
pub(super) fn loss(sql: &str) -> Option<String> {
    // A client's own commands, such as `\c shop` and `.mode csv`, end at the line.
    let is_client_command = |line: &&str| {
        line.trim_start().starts_with(['\\', '#'])
            || line.starts_with('.')
            || line.trim().eq_ignore_ascii_case("go")
    };
    let sql = sql
        .lines()
        .map(|line| if is_client_command(&line) { ";" } else { line })
        .collect::<Vec<_>>()
        .join("\n");
    let mut tokens = tokens(&sql, SQL);
    tokens.retain(|&token| token != Token::Symbol('\n'));

    let mut created = HashSet::new();
    let mut in_transaction = false;
    let mut pending = None;
    for statement in tokens.split(|&token| token == Token::Symbol(';')) {
        match statement {
            [] => continue,
            [first] | [first, _] if first.is("{begin,start}") => in_transaction = true,
            [first] | [first, _] if first.is("rollback") => {
                (in_transaction, pending) = (false, None)
            }
            // A table is replaced to rebuild it, but these come back empty.
            [_, or, replace, kind @ Token::Word(word), ..]
                if or.is("or") && replace.is("replace") && kind.is("{database,schema}") =>
            {
                pending = pending.or(Some(format!("replaces a whole {}", word.to_lowercase())));
            }
            [first, rest @ ..]
                if first.is("create") && !rest.iter().take(4).any(|token| token.is("exists")) =>
            {
                created.extend(object_name(rest));
            }
            _ if object_name(&statement[1..]).is_some_and(|name| created.contains(name)) => {}
            _ => pending = pending.or_else(|| statement_loss(statement)),
        }
        if pending.is_some() && (!in_transaction || statement[0].is("{commit,end}")) {
            break;
        }
    }
    pending
}

fn statement_loss(statement: &[Token<'_>]) -> Option<String> {
    let runs_inner_statement = match statement {
        [first, rest @ ..] if first.is("explain") => {
            rest.iter().take(3).any(|token| token.is("analy{z,s}e"))
        }
        [first, ..] => first.is("{with,do,begin,if,use}"),
        [] => false,
    };
    let is_verb = |at: &usize| {
        statement[*at].is(VERBS) && (*at == 0 || !statement[at - 1].is("{for,do,key,on}"))
    };
    let start = (0..if runs_inner_statement { statement.len() } else { 1 }).find(is_verb)?;
    let (verb, rest) = statement[start..].split_first()?;
    let name = object_name(rest).unwrap_or("a table");
    match rest {
        [Token::Word(kind), ..] if verb.is("drop") && rest[0].is(HOLDS_DATA) => {
            Some(format!("drops the {} {name}", kind.to_lowercase()))
        }
        _ if verb.is("drop")
            && rest.last()?.is("cascade")
            && rest[0].is("{type,extension,domain}") =>
        {
            Some("drops every column that depends on an object".to_owned())
        }
        _ if verb.is("truncate") => Some(format!("empties {name}")),
        _ if verb.is("delete") && !is_limited(rest) => Some(format!("deletes every row of {name}")),
        _ if verb.is("update") && !is_limited(rest) => {
            Some(format!("overwrites every row of {name}"))
        }
        [kind, ..] if verb.is("alter") && kind.is("table") => {
            let drops_data =
                |pair: &[Token<'_>]| pair[0].is("{drop,truncate}") && !pair[1].is(HOLDS_NO_DATA);
            rest.windows(2)
                .any(drops_data)
                .then(|| format!("drops a column or partition of {name}"))
        }
        _ => None,
    }
}

/// Whether a statement has a clause that can spare some rows.
fn is_limited(statement: &[Token<'_>]) -> bool {
    let mut depth = 0;
    let clause = statement.iter().position(|token| {
        depth += i32::from(*token == Token::Symbol('(')) - i32::from(*token == Token::Symbol(')'));
        depth == 0 && token.is("{where,limit,join,top}")
    });
    clause.is_some_and(|at| match statement[at + 1..] {
        [left, Token::Symbol('='), right] => left != right,
        [only] => statement[at].is("limit") || !only.is("{true,1}"),
        _ => true,
    })
}

/// The last part of the first name in a statement, after its verb.
fn object_name<'a>(statement: &[Token<'a>]) -> Option<&'a str> {
    const KEYWORDS: &str = "{from,if,not,exists,only,by,temp,temporary,unlogged,or,replace}";
    let start = statement.iter().position(|token| !token.is(KEYWORDS) && !token.is(HOLDS_DATA))?;
    match statement[start..] {
        [_, Token::Symbol('.'), Token::Word(name) | Token::Text(name), ..]
        | [Token::Word(name) | Token::Text(name), ..] => Some(name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::loss;

    #[test]
    fn destructive_statements_say_what_they_lose() {
        for (sql, expected) in [
            ("select 1; DROP TABLE IF EXISTS public.users", "drops the table users"),
            ("drop database a with (force)", "drops the database a"),
            ("CREATE OR REPLACE DATABASE a", "replaces a whole database"),
            ("TRUNCATE customers, orders", "empties customers"),
            ("/* all */ DELETE FROM `orders`", "deletes every row of orders"),
            ("delete from t where 1=1", "deletes every row of t"),
            ("update t set a = (select 1 where x)", "overwrites every row of t"),
            ("ALTER TABLE t DROP COLUMN email", "drops a column or partition of t"),
            ("\\c shop\nBEGIN; DELETE FROM t; COMMIT;", "deletes every row of t"),
            ("DO $$ BEGIN DROP TABLE t; END $$", "drops the table t"),
            ("EXPLAIN ANALYZE DELETE FROM t", "deletes every row of t"),
        ] {
            assert_eq!(loss(sql).as_deref(), Some(expected), "{sql}");
        }
    }

    #[test]
    fn look_alikes_lose_nothing() {
        for sql in [
            "select 'DROP TABLE x' -- drop table y",
            "DELETE FROM t WHERE id = 3",
            "select truncate(1.5, 0)",
            "EXPLAIN DELETE FROM t",
            "BEGIN; DELETE FROM t; ROLLBACK;",
            "CREATE TEMP TABLE s (a int); DROP TABLE s;",
            "ALTER TABLE t DROP CONSTRAINT c",
            "DROP INDEX i",
            "CREATE OR REPLACE TABLE t AS SELECT 1",
            "WITH a AS (SELECT 1) SELECT * FROM a FOR UPDATE",
            "GRANT DELETE, TRUNCATE ON t TO app",
        ] {
            assert_eq!(loss(sql), None, "{sql}");
        }
    }
}
