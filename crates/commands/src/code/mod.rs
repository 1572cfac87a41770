//! Reads code that a command is handed: SQL, store commands and general-purpose languages.

mod calls;
mod general;
mod graphql;
mod resources;
mod sql;
mod stores;
mod tokens;

use handrail_programs::{Language, Rule};

pub(crate) use general::Script;
pub(crate) use resources::{deletes_resource, words};

use crate::objection::Objection;

/// The objection to what `code` would destroy in a database.
pub(crate) fn data_loss(language: Language, code: &str) -> Option<Objection> {
    const LIMIT_IT: &str = "To change only some rows, use a WHERE clause. If everything has to go, the user must agree.";
    const NAME_THEM: &str =
        "Name the keys or documents to delete. If all have to go, the user must agree.";
    const QUERY_IT: &str = "Query it first, and ask the user whether it has a backup.";
    Some(match language {
        Language::Sql => Objection::new(Rule::SqlDestroy, sql::loss(code)?, LIMIT_IT),
        Language::Redis => Objection::new(Rule::StoreWipe, stores::redis_loss(code)?, NAME_THEM),
        Language::Mongo => Objection::new(Rule::StoreWipe, stores::mongo_loss(code)?, NAME_THEM),
        Language::Graphql => Objection::new(Rule::CloudDelete, graphql::loss(code)?, QUERY_IT),
        Language::General => {
            Script::read(code).queries().find_map(|it| data_loss(Language::Sql, it))?
        }
        Language::Bash | Language::Powershell | Language::Cmd => return None,
    })
}
