//! The same policy for the tools of MCP servers: by their names, and by the queries that they are given.

use handrail_core::{Finding, Reason, Subject};
use handrail_programs::{Language, Rule, matches};
use serde_json::Value;

use crate::code::{data_loss, deletes_resource, words};
use crate::objection::Objection;

/// A tool with one of these words in its name runs its `query`.
const RUNS: &str = "{apply,exec,execute,migrate,migration,mutate,mutation,query,run,sql,statement,transaction,write,*graphql}";
/// One with one of these takes prose, or runs nothing.
const READS: &str = "{doc,docs,explain,find,format,lint,search,validate}";

/// As [`crate::risks`], for a call of `tool` on some MCP server.
pub fn tool_risks(tool: &str, arguments: &Value) -> Vec<Finding> {
    if ["dryRun", "dry_run"].iter().any(|key| arguments[key] == true) {
        return Vec::new();
    }
    let mut objections = Vec::new();
    if deletes_resource(tool) {
        let instead = "Look at it first, and ask the user whether it has a backup.";
        let does = "deletes hosted data, to judge by its name";
        objections.push(Objection::new(Rule::CloudDelete, does, instead));
    }
    let name = words(tool);
    let is_named = |pattern| name.iter().any(|word| matches(pattern, word));
    if !is_named(READS) {
        for (key, value) in arguments.as_object().into_iter().flatten() {
            let is_code = matches("{sql*,*sql,ddl}", key)
                || (is_named(RUNS)
                    && matches("{query,queries,statement,statements,mutation,document}", key));
            if is_code {
                objections.extend(texts(value).find_map(query_loss));
            }
        }
    }
    let finding = |objection: Objection| {
        let why = Reason::Sentence(format!("The tool `{tool}` {}.", objection.does));
        Finding { why, ..objection.about(Subject::Event) }
    };
    objections.into_iter().map(finding).collect()
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    list.iter().filter_map(Value::as_str)
}

fn query_loss(query: &str) -> Option<Objection> {
    let language =
        if query.trim_start().starts_with("mutation") { Language::Graphql } else { Language::Sql };
    data_loss(language, query)
}
