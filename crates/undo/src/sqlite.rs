//! An `SQLite` database and its log mean something only together: with a log from another moment,
//! a database is silently wrong or corrupt.

use crate::key::Key;

/// An index of the write-ahead log, which `SQLite` can make again.
pub(crate) const SHARED_MEMORY: &str = "-shm";
const SUFFIXES: [&str; 4] = ["", "-wal", "-journal", SHARED_MEMORY];

/// The file that `key` is a log of, or else `key` itself, and what the name has beyond that.
pub(crate) fn database(key: &Key) -> (Key, &'static str) {
    for suffix in &SUFFIXES[1..] {
        if let Some(database) = key.without_suffix(suffix)
            && may_be_database(&database)
        {
            return (database, suffix);
        }
    }
    (key.clone(), "")
}

/// The paths that belong together with `key`, itself among them. Most of them will not exist.
pub(crate) fn family(key: &Key) -> Vec<Key> {
    let (database, _) = database(key);
    if may_be_database(&database) {
        SUFFIXES.map(|suffix| database.with_suffix(suffix)).into()
    } else {
        vec![database]
    }
}

/// `travel-journal` is no log of `travel`.
fn may_be_database(key: &Key) -> bool {
    key.name().contains(&b'.') || key.name().ends_with(b"db")
}
