//! Keeps the published JSON schema in step with the types.

use std::borrow::Cow;
use std::{env, fs};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::ssh::{Amount, Limit, List, Patterns, Switch, Template};
use super::{Config, Count, Moment, Text};

impl<const MIN: u32, const MAX: u32> JsonSchema for Count<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Count{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["integer", "string"], "pattern": "^[0-9]+$", "minimum": MIN, "maximum": MAX })
    }
}

impl<const MAX: usize> JsonSchema for Text<MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": r"\S", "maxLength": MAX })
    }
}

/// Gives a type that reads several JSON types its schema.
macro_rules! lenient_schema {
    ($name:ident $(<$($generic:ident),*>)? [$($bound:tt)*] $schema:tt) => {
        impl<$($bound)*> JsonSchema for $name $(<$($generic),*>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

lenient_schema!(Switch [] { "type": ["boolean", "string"] });
lenient_schema!(Limit [] { "type": ["integer", "string"] });
lenient_schema!(Amount<T> [T] { "type": ["integer", "string"], "minimum": 0 });
lenient_schema!(Template [] { "type": "string" });
lenient_schema!(List [] { "type": ["array", "string"], "items": { "type": "string" } });
lenient_schema!(Patterns<P> [const P: bool] { "type": ["array", "string"], "items": { "type": "string" } });

fn legal_actions(moment: Moment) -> Value {
    let actions = json!({ "enum": moment.actions() });
    json!({
        "if": { "properties": { "when": { "const": moment } } },
        "then": { "properties": { "action": actions, "onError": actions } },
    })
}

#[test]
fn the_published_schema_is_current() {
    let mut schema = schemars::schema_for!(Config).to_value();
    schema["$defs"]["Rule"]["allOf"] = Moment::ALL.map(legal_actions).into_iter().collect();
    let (current, path) =
        (format!("{schema:#}\n"), concat!(env!("CARGO_MANIFEST_DIR"), "/../../schema/config.json"));
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == current,
        "run `UPDATE_SCHEMA=1 cargo test -p handrail-guard`"
    );
}
