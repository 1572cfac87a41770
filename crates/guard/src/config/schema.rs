//! Keeps the published JSON schema in step with the types.

use std::borrow::Cow;
use std::{env, fs};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::ssh::{Amount, Limit, List, Patterns, Switch, Template};
use super::{Config, Count, Text, When};

/// Gives a type that checks or converts what it reads the schema of what may be written.
macro_rules! inline_schema {
    ([$($generics:tt)*] $type:ty, $schema:tt) => {
        impl<$($generics)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

inline_schema!([const MIN: u32, const MAX: u32] Count<MIN, MAX>, {
    "type": ["integer", "string"], "pattern": "^[0-9]+$", "minimum": MIN, "maximum": MAX
});
inline_schema!([const MAX: usize] Text<MAX>, { "type": "string", "pattern": r"\S", "maxLength": MAX });
inline_schema!([] Switch, { "type": ["boolean", "string", "null"] });
inline_schema!([] Limit, { "type": ["integer", "string"] });
inline_schema!([T] Amount<T>, { "type": ["integer", "string"], "minimum": 0 });
inline_schema!([] Template, { "type": ["string", "null"] });
inline_schema!([] List, { "type": ["array", "string"], "items": { "type": "string" } });
inline_schema!([const P: bool] Patterns<P>, { "type": ["array", "string"], "items": { "type": "string" } });

fn legal_actions(moment: When) -> Value {
    let actions = json!({ "enum": moment.actions() });
    json!({
        "if": { "properties": { "when": { "const": moment } } },
        "then": { "properties": { "action": actions, "onError": actions } },
    })
}

#[test]
fn the_published_schema_is_current() {
    let mut schema = schemars::schema_for!(Config).to_value();
    schema["$defs"]["Rule"]["allOf"] = When::ALL.map(legal_actions).into_iter().collect();
    let current = format!("{schema:#}\n");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schema/config.json");
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == current,
        "run `UPDATE_SCHEMA=1 cargo test -p handrail-guard`"
    );
}
