//! Settings in JSON.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{Document, Flaw, Syntax};

pub struct Json(CstRootNode);

impl Json {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, Flaw> {
        let options = ParseOptions {
            allow_comments: syntax != Syntax::Strict,
            allow_trailing_commas: syntax == Syntax::TrailingCommas,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(text, &options)?;
        if root.value().is_some_and(|value| value.as_object().is_none()) {
            return Err(Flaw("it is not a JSON object".into()));
        }
        Ok(Self(root))
    }

    fn node(&self, path: &[&str]) -> Option<CstNode> {
        path.iter().try_fold(self.0.value()?, |node, step| child(&node, step))
    }

    fn object(&self, path: &[&str]) -> Result<CstObject, Flaw> {
        let not_an_object = |name: &str| Flaw(format!("`{name}` is not an object"));
        let mut node = CstNode::from(self.0.object_value_or_set());
        let mut name = "";
        for step in path {
            node = match (child(&node, step), node.as_object()) {
                (Some(known), _) => known,
                (None, Some(object)) => object.object_value_or_set(step).into(),
                (None, None) => return Err(not_an_object(name)),
            };
            name = step;
        }
        node.as_object().ok_or_else(|| not_an_object(name))
    }
}

impl Document for Json {
    fn get(&self, path: &[&str]) -> Value {
        self.node(path).and_then(|node| node.to_serde_value()).unwrap_or_default()
    }

    fn set(&mut self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw> {
        let object = self.object(path)?;
        match property(&object, key) {
            Some(known) if known.to_serde_value().as_ref() == Some(value) => {}
            Some(known) => known.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Ok(())
    }

    fn push(&mut self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw> {
        let object = self.object(path)?;
        let Some(known) = property(&object, key) else {
            object.append(key, CstInputValue::Array(vec![input(value)]));
            return Ok(());
        };
        let array = known.array_value().ok_or_else(|| Flaw(format!("`{key}` is not a list")))?;
        array.append(input(value));
        Ok(())
    }

    fn remove(&mut self, path: &[&str]) {
        let (Some(node), Some((_, parent))) = (self.node(path), path.split_last()) else { return };
        match node.parent().and_then(|parent| parent.as_object_prop()) {
            Some(property) => property.remove(),
            None => node.remove(),
        }
        let is_empty = |node: CstNode| {
            node.children_exclude_trivia_and_tokens().is_empty()
                && !node.children().iter().any(CstNode::is_comment)
        };
        if self.node(parent).is_some_and(is_empty) {
            self.remove(parent);
        }
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

fn child(node: &CstNode, step: &str) -> Option<CstNode> {
    match node.as_array() {
        Some(array) => array.elements().into_iter().nth(step.parse().ok()?),
        None => property(&node.as_object()?, step)?.value(),
    }
}

/// Of two properties with one name, JavaScript reads the last.
fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|it| it.decoded_name().as_deref() == Some(key))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
