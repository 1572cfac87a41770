//! dsh's `cordis.patch.yml`: a YAML list of rows, each of which adds or changes a plugin.

use std::path::Path;

use saphyr::{Scalar, Yaml, YamlLoader};
use saphyr_parser::Parser;
use serde_json::{Map, Value, json};

use crate::install::{Error, Flaw, file};

pub(super) const NAME: &str = "cordis.patch.yml";
/// The only key of the object that stands for a `!!js` expression, which dsh evaluates.
pub(super) const EXPRESSION: &str = "!!js";

/// The rows of the patch file in `folder`, with those that it inserts, in order.
pub(super) fn entries(folder: &Path) -> Result<Vec<Value>, Error> {
    let expand = |row: Value| row["insert"].as_array().cloned().unwrap_or_else(|| vec![row]);
    Ok(file::parse(&folder.join(NAME), parse)?.into_iter().flat_map(expand).collect())
}

fn parse(text: &str) -> Result<Vec<Value>, Flaw> {
    let mut loader = YamlLoader::<Yaml>::default();
    // Parsing scalars early would drop the `!!js` tag.
    loader.early_parse(false);
    Parser::new_from_str(text).load(&mut loader, false)?;
    if let Some(error) = loader.error() {
        return Err(error.into());
    }
    match loader.into_documents().first().map(to_json) {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::Array(rows)) => Ok(rows),
        Some(_) => Err(Flaw("it is not a list of rows".into())),
    }
}

fn to_json(node: &Yaml) -> Value {
    match node {
        Yaml::Representation(text, _, Some(tag)) if tag.suffix == "js" => json!({EXPRESSION: text}),
        Yaml::Representation(text, style, tag) => {
            match Scalar::parse_from_cow_and_metadata(text.clone(), *style, tag.as_ref()) {
                None | Some(Scalar::Null) => Value::Null,
                Some(Scalar::Boolean(flag)) => flag.into(),
                Some(Scalar::Integer(number)) => number.into(),
                Some(Scalar::FloatingPoint(number)) => number.0.into(),
                Some(Scalar::String(text)) => text.into(),
            }
        }
        Yaml::Sequence(items) => items.iter().map(to_json).collect(),
        Yaml::Mapping(fields) => {
            let named = |(key, value)| Some((to_json(key).as_str()?.to_owned(), to_json(value)));
            fields.iter().filter_map(named).collect::<Map<_, _>>().into()
        }
        Yaml::Tagged(_, inner) => to_json(inner),
        Yaml::Value(_) | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    }
}

/// Adds `row` at the end of the list in `text`, whose other bytes stay as they are.
pub(super) fn append(text: &str, row: &Value) -> Result<String, Flaw> {
    let mut rows = parse(text)?;
    let first = text.lines().find(|line| !is_comment_or_blank(line) && line.trim_end() != "---");
    let indent = first.map_or(0, |line| line.len() - line.trim_start().len());
    // A new profile's list is `[]`, to which no block can be added.
    let kept = text.split_inclusive('\n').map(|line| match line.trim_start().strip_prefix("[]") {
        Some(rest) if rows.is_empty() => rest.trim_start(),
        _ => line,
    });
    let mut edited: String = kept.collect();
    if !edited.is_empty() && !edited.ends_with('\n') {
        edited.push('\n');
    }
    edited.extend([&" ".repeat(indent), "- ", block(row, indent + 2).trim_start()]);

    rows.push(row.clone());
    if parse(&edited).as_ref() != Ok(&rows) {
        return Err(Flaw(
            "a row cannot be added to it; write its list with a `-` before each row".into(),
        ));
    }
    Ok(edited)
}

fn is_comment_or_blank(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| first == '#')
}

/// The fields of an object, one a line. Their keys need no quotes.
fn block(object: &Value, indent: usize) -> String {
    let line = |(key, value): (&String, &Value)| match value.as_object() {
        Some(fields) if !fields.is_empty() && !fields.contains_key(EXPRESSION) => {
            format!("{:indent$}{key}:\n{}", "", block(value, indent + 2))
        }
        _ => format!("{:indent$}{key}: {}\n", "", flow(value)),
    };
    object.as_object().into_iter().flatten().map(line).collect()
}

/// A value on one line. JSON is YAML, but for the expressions.
fn flow(value: &Value) -> String {
    match (value, value.get(EXPRESSION)) {
        (_, Some(source)) => format!("{EXPRESSION} {source}"),
        (Value::Array(items), _) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        (Value::Object(fields), _) => {
            let fields = fields.iter().map(|(key, value)| format!("{key}: {}", flow(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_added_to_a_list_in_any_block_layout() {
        let row =
            json!({"id": "a", "config": {"list": ["x: #\"y", {EXPRESSION: "1 + 1"}], "none": {}}});
        let added =
            "- id: \"a\"\n  config:\n    list: [\"x: #\\\"y\", !!js \"1 + 1\"]\n    none: {}\n";
        let indented = added.lines().flat_map(|line| ["  ", line, "\n"]).collect::<String>();
        for (text, expected) in [
            ("", added.to_owned()),
            ("# Mine\n[]\n", format!("# Mine\n{added}")),
            ("[] # None yet", format!("# None yet\n{added}")),
            ("---\n- id: b # Mine", format!("---\n- id: b # Mine\n{added}")),
            ("  - {id: b, x: !!js a.b}\n", format!("  - {{id: b, x: !!js a.b}}\n{indented}")),
        ] {
            assert_eq!(append(text, &row), Ok(expected));
        }
    }

    #[test]
    fn a_text_that_a_row_would_spoil_is_refused() {
        for text in ["[{id: b}]\n", "id: b\n", "- id: [\n", "- id: b\n...\n"] {
            assert!(append(text, &json!({"id": "a"})).is_err(), "{text}");
        }
    }
}
