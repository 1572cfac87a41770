//! Edits to TOML settings that keep the user's comments, order and layout.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::{Error, Flaw, Plan, file};

/// Parses a file, which is taken as empty if it is missing.
pub fn read(path: &Path) -> Result<DocumentMut, Error> {
    file::parse(path, |text| Ok(text.parse()?))
}

/// Plans a change to the file at `path`.
pub fn edit(
    plan: &mut Plan,
    path: &Path,
    edit: impl FnOnce(&mut DocumentMut) -> Result<(), Flaw>,
) -> Result<(), Error> {
    plan.edit(path, |text| {
        let mut config: DocumentMut = text.parse()?;
        // Printing tidies a few details, which is no reason to touch the file.
        let unedited = config.to_string();
        edit(&mut config)?;
        let edited = config.to_string();
        Ok(if edited == unedited { text.to_owned() } else { edited })
    })
}

/// The value at `path`.
pub fn get<'a>(config: &'a DocumentMut, path: &[&str]) -> Option<&'a Item> {
    path.iter().try_fold(config.as_item(), |item, key| item.get(key))
}

/// The table at `path`, which is made if it is missing.
pub fn table<'a>(
    config: &'a mut DocumentMut,
    path: &[&str],
) -> Result<&'a mut dyn TableLike, Flaw> {
    let not_a_table = || Flaw(format!("`{}` is not a table", path.join(".")));
    let mut item = config.as_item_mut();
    for key in path {
        let mut new = Table::new();
        new.set_implicit(true);
        let new =
            if item.is_inline_table() { value(new.into_inline_table()) } else { Item::Table(new) };
        item = item.as_table_like_mut().ok_or_else(not_a_table)?.entry(key).or_insert(new);
    }
    item.as_table_like_mut().ok_or_else(not_a_table)
}
