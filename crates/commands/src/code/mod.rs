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
    const LIMIT_IT: &str =
        "Limit the statement with a WHERE clause. If everything has to go, the user must agree.";
    const NAME_THEM: &str =
        "Name the keys or documents to delete. If all have to go, the user must agree.";
    match language {
        Language::Sql => Some(Objection::new(Rule::SqlDestroy, sql::loss(code)?, LIMIT_IT)),
        Language::Redis => {
            Some(Objection::new(Rule::StoreWipe, stores::redis_loss(code)?, NAME_THEM))
        }
        Language::Mongo => {
            Some(Objection::new(Rule::StoreWipe, stores::mongo_loss(code)?, NAME_THEM))
        }
        Language::Graphql => {
            let instead = "Query it first, and ask the user whether it has a backup.";
            Some(Objection::new(Rule::CloudDelete, graphql::loss(code)?, instead))
        }
        Language::General => {
            Script::read(code).queries().find_map(|query| data_loss(Language::Sql, query))
        }
        Language::Bash | Language::Powershell | Language::Cmd => None,
    }
}
