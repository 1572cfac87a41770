//! The `*** Begin Patch` format of Codex and OpenCode.

use handrail_core::FileChange;

/// What `patch` does to each file that it names.
pub fn changes(patch: &str) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    for line in patch.lines() {
        if let Some(change) = header(line) {
            changes.push(change);
        } else if let Some(change) = changes.last_mut() {
            let (side, text) = match line.split_at_checked(1) {
                Some(("+", text)) => (&mut change.added, text),
                Some(("-", text)) => (&mut change.removed, text),
                _ => continue,
            };
            side.extend([text, "\n"]);
        }
    }
    changes
}

/// The change that a header line opens. The lines after `Move to` go into the new file.
fn header(line: &str) -> Option<FileChange> {
    let (verb, path) = line.trim().strip_prefix("*** ")?.split_once(':')?;
    let deletes = match verb {
        "Add File" | "Update File" | "Move to" => false,
        "Delete File" => true,
        _ => return None,
    };
    Some(FileChange { path: path.trim().to_owned(), deletes, ..FileChange::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(path: &str, added: &str, removed: &str, deletes: bool) -> FileChange {
        FileChange { path: path.into(), added: added.into(), removed: removed.into(), deletes }
    }

    #[test]
    fn every_file_of_a_patch_is_a_change() {
        let patch = "*** Begin Patch\n*** Add File: a b.txt\n+one\n+*** Delete File: text\n\
            *** Update File: old.rs\n*** Move to: new.rs\n@@ fn main\n kept\n-was\n+é\n\né\n\
            *** End of File\n*** Delete File: gone.db\n*** End Patch\n";
        let expected = [
            change("a b.txt", "one\n*** Delete File: text\n", "", false),
            change("old.rs", "", "", false),
            change("new.rs", "é\n", "was\n", false),
            change("gone.db", "", "", true),
        ];
        assert_eq!(changes(patch), expected);
        assert_eq!(changes(&patch.replace('\n', "\r\n")), expected);
    }
}
