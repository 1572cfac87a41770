//! Settings in TOML.

use serde_json::Value;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::{Document, Flaw};

pub struct Toml(DocumentMut);

impl Toml {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        Ok(Self(text.parse()?))
    }

    /// Gives a value in the table at `path` another key. It keeps its place and its comments.
    pub fn rename(&mut self, path: &[&str], old: &str, new: &str) {
        if let Some(table) = self.item(path).and_then(Item::as_table_like_mut)
            && let Some(item) = table.remove(old)
        {
            table.insert(new, item);
        }
    }

    fn item(&mut self, path: &[&str]) -> Option<&mut Item> {
        path.iter().try_fold(self.0.as_item_mut(), |item, step| {
            if item.is_table_like() {
                item.as_table_like_mut()?.get_mut(step)
            } else {
                item.get_mut(step.parse::<usize>().ok()?)
            }
        })
    }

    /// The table at `path`, which is made if it is missing.
    fn table(&mut self, path: &[&str]) -> Result<&mut dyn TableLike, Flaw> {
        if self.item(path).is_none()
            && let Some((key, parent)) = path.split_last()
        {
            let mut new = Table::new();
            new.set_implicit(true);
            self.table(parent)?.insert(key, new.into());
        }
        let table = self.item(path).and_then(Item::as_table_like_mut);
        table.ok_or_else(|| Flaw(format!("`{}` is not a table", path.join("."))))
    }
}

impl Document for Toml {
    fn get(&self, path: &[&str]) -> Value {
        let item = path.iter().try_fold(self.0.as_item(), |item, step| {
            item.get(step).or_else(|| item.get(step.parse::<usize>().ok()?))
        });
        item.map(to_json).unwrap_or_default()
    }

    fn set(&mut self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw> {
        if self.get(path)[key] == *value {
            return Ok(());
        }
        let table = self.table(path)?;
        match (table.get_mut(key).and_then(Item::as_value_mut), to_toml(value)) {
            // In place, so that the comments around it stay.
            (Some(old), Item::Value(mut new)) => {
                new.decor_mut().clone_from(old.decor());
                *old = new;
            }
            (_, new) => drop(table.insert(key, new)),
        }
        Ok(())
    }

    fn push(&mut self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw> {
        let list = self.table(path)?.entry(key).or_insert(Array::new().into());
        // The user could add no `[[table]]` of their own to an inline list.
        if value.is_object() && list.as_array().is_some_and(Array::is_empty) {
            *list = ArrayOfTables::new().into();
        }
        match (list, to_toml(value)) {
            (Item::ArrayOfTables(tables), Item::Table(table)) => tables.push(table),
            (Item::Value(toml_edit::Value::Array(items)), item) => items.extend(item.into_value()),
            _ => return Err(Flaw(format!("`{key}` is not a list"))),
        }
        Ok(())
    }

    fn remove(&mut self, path: &[&str]) {
        let Some((step, above)) = path.split_last() else { return };
        if self.item(path).is_none() {
            return;
        }
        let Some(parent) = self.item(above) else { return };
        match (&mut *parent, step.parse()) {
            (Item::ArrayOfTables(tables), Ok(index)) => drop(tables.remove(index)),
            (Item::Value(toml_edit::Value::Array(items)), Ok(index)) => drop(items.remove(index)),
            (table, _) => drop(table.as_table_like_mut().and_then(|table| table.remove(step))),
        }
        if is_blank(parent) {
            self.remove(above);
        }
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

/// Whether a table or a list holds nothing, and has no comment at its heading.
fn is_blank(item: &Item) -> bool {
    let Some(table) = item.as_table() else {
        return item.get(0).is_none() && item.as_table_like().is_none_or(TableLike::is_empty);
    };
    let mut around = [table.decor().prefix(), table.decor().suffix()].into_iter().flatten();
    table.is_empty() && !around.any(|text| text.as_str().is_some_and(|text| text.contains('#')))
}

/// Fractions and dates, which no setting of ours holds, become null.
fn to_json(item: &Item) -> Value {
    use toml_edit::Value::{Boolean, Integer, String};
    match (item.as_table_like(), item.as_value()) {
        (Some(table), _) => table.iter().map(|(key, item)| (key, to_json(item))).collect(),
        (_, Some(String(text))) => text.value().as_str().into(),
        (_, Some(Integer(number))) => (*number.value()).into(),
        (_, Some(Boolean(flag))) => (*flag.value()).into(),
        (_, Some(value)) if !value.is_array() => Value::Null,
        _ => (0..).map_while(|index: usize| item.get(index)).map(to_json).collect(),
    }
}

fn to_toml(value: &Value) -> Item {
    match value {
        Value::Null => Item::None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map(Item::from).unwrap_or_default(),
        Value::String(text) => text.into(),
        Value::Array(items) => items
            .iter()
            .filter_map(|item| to_toml(item).into_value().ok())
            .collect::<Array>()
            .into(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key, to_toml(value))).collect::<Table>().into()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_replaced_value_keeps_its_comments() {
        let mut toml = Toml::parse("[a]\n# Above.\nb = 1 # Beside.\n").unwrap();
        toml.set(&["a"], "b", &json!(2)).unwrap();
        assert_eq!(toml.text(), "[a]\n# Above.\nb = 2 # Beside.\n");
    }

    #[test]
    fn what_is_added_in_any_layout_is_read_back_and_can_be_taken_out() {
        let handler = json!({"event": "Stop", "timeout": 60, "args": ["a"]});
        for text in [
            "# Mine.\nratio = 0.5\n",
            "# Mine.\n[servers]\n\n[[hooks]]\nevent = 'Start'\n",
            "servers = { other = { on = true } }\nhooks = [{ event = 'Start' }] # Mine.\n",
            "servers.other.on = true # Mine.\n",
        ] {
            let mut toml = Toml::parse(text).unwrap();
            let before = toml.get(&[]);
            let index = before["hooks"].as_array().map_or(0, Vec::len).to_string();
            toml.push(&[], "hooks", &handler).unwrap();
            toml.set(&["hooks", &index], "timeout", &json!(5)).unwrap();
            toml.set(&["servers"], "ours", &handler).unwrap();

            let mut toml = Toml::parse(&toml.text()).unwrap();
            assert_eq!(toml.get(&["hooks", &index, "timeout"]), 5);
            assert_eq!(toml.get(&["servers", "ours"]), handler);
            toml.remove(&["hooks", &index]);
            toml.remove(&["servers", "ours"]);
            toml.remove(&["servers", "absent"]);
            assert_eq!(Toml::parse(&toml.text()).unwrap().get(&[]), before);
            assert!(toml.text().contains("# Mine."), "{text}");
        }
    }
}
