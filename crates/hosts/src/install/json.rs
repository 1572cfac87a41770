//! Edits to JSON settings that keep the user's comments, order and layout.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{Error, Flaw, Plan, file};

/// What a host's parser accepts. A file that it would drop is not worth writing to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    /// Plain JSON.
    Strict,
    /// With comments.
    Comments,
    /// With comments and trailing commas.
    TrailingCommas,
}

/// A settings file. A path into it is a list of keys, and of indices in decimal.
pub struct Document(CstRootNode);

impl Document {
    /// Parses an object. An empty text counts as an empty object.
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, Flaw> {
        let options = ParseOptions {
            allow_comments: syntax >= Syntax::Comments,
            allow_trailing_commas: syntax >= Syntax::TrailingCommas,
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

    /// The settings in a file. A missing file has none.
    pub fn read(path: &Path, syntax: Syntax) -> Result<Value, Error> {
        file::parse(path, |text| Ok(Self::parse(text, syntax)?.get(&[])))
    }

    /// Plans a change to the file at `path`.
    pub fn edit(
        plan: &mut Plan,
        path: &Path,
        syntax: Syntax,
        edit: impl FnOnce(&Self) -> Result<(), Flaw>,
    ) -> Result<(), Error> {
        plan.edit(path, |text| {
            let document = Self::parse(text, syntax)?;
            edit(&document)?;
            Ok(document.0.to_string())
        })
    }

    /// The value at `path`, or null.
    pub fn get(&self, path: &[&str]) -> Value {
        self.node(path).and_then(|node| node.to_serde_value()).unwrap_or_default()
    }

    /// Sets `key` in the object at `path`, which is made if it is missing.
    pub fn set(&self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw> {
        let object = self.object(path)?;
        match property(&object, key) {
            Some(known) if known.to_serde_value().as_ref() == Some(value) => {}
            Some(known) => known.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Ok(())
    }

    /// Gives the object at `path` those of `fields` that it lacks, at any depth.
    pub fn fill(&self, path: &[&str], fields: &Value) -> Result<(), Flaw> {
        let known = self.get(path);
        for (key, value) in fields.as_object().into_iter().flatten() {
            match known.get(key) {
                None => self.set(path, key, value)?,
                Some(_) => self.fill(&[path, &[key]].concat(), value)?,
            }
        }
        Ok(())
    }

    /// Appends to the array `key` of the object at `path`. Both are made if they are missing.
    pub fn push(&self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw> {
        let object = self.object(path)?;
        let Some(known) = property(&object, key) else {
            object.append(key, CstInputValue::Array(vec![input(value)]));
            return Ok(());
        };
        let array = known.array_value().ok_or_else(|| Flaw(format!("`{key}` is not a list")))?;
        array.append(input(value));
        Ok(())
    }

    /// Removes the value at `path`, and then each object or array that this leaves empty.
    pub fn remove(&self, path: &[&str]) {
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
