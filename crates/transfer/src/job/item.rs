//! One entry of the source, and what is to become of its target.

use crate::ChangeKind;
use crate::delta::Guess;
use crate::digest::Digest;
use crate::metadata::{Attributes, Kind, Metadata};

const EXECUTE: u32 = 0o111;
const READ: u32 = 0o444;
const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;

/// One entry of the source.
#[derive(Debug)]
pub(crate) struct Item {
    /// Below the two roots; empty for the roots themselves.
    pub path: Box<[u8]>,
    pub source: Metadata,
    /// What the target has under this name.
    pub target: Option<Metadata>,
    pub content: Content,
}

/// How the target's content compares with the source's.
#[derive(Debug)]
pub(crate) enum Content {
    /// It differs, is missing, or was not compared.
    Stale,
    /// It differs, but probably has these parts of the source.
    Similar(Box<Guess>),
    /// It is the same. The digest is that of a verified file.
    Current(Option<Digest>),
    /// It differs, and it changed after it was downloaded.
    ChangedSinceDownload,
}

impl Item {
    pub fn new(path: impl Into<Box<[u8]>>, source: Metadata) -> Self {
        Self { path: path.into(), source, target: None, content: Content::Stale }
    }

    pub fn is_folder(&self) -> bool {
        self.source.kind == Kind::Folder
    }

    pub fn is_current(&self) -> bool {
        matches!(self.content, Content::Current(_))
    }

    /// What happens to the target of a file or symlink, if anything does.
    pub fn change(&self) -> Option<ChangeKind> {
        match (self.source.kind, self.target) {
            (Kind::Folder | Kind::Special, _) => None,
            (_, None) => Some(ChangeKind::Create),
            (_, Some(_)) if !self.is_current() => Some(ChangeKind::Replace),
            (Kind::File, Some(target)) if self.wanted().changes_mode(target.attributes) => {
                Some(ChangeKind::Chmod)
            }
            (_, Some(_)) => None,
        }
    }

    /// The attributes that the target should end up with.
    pub fn wanted(&self) -> Attributes {
        let old = self.old_attributes();
        let mode = match (self.source.attributes.mode, old.mode) {
            (Some(source), Some(old)) => self.merge_modes(source, old),
            (None, Some(old)) => old,
            (Some(source), None) if self.is_folder() => source & 0o3777,
            (Some(source), None) => source,
            (None, None) if self.is_folder() => 0o755,
            (None, None) => 0o644,
        };
        // Set-user-ID on new content would lend it rights that nobody gave it.
        let mode = if self.is_folder() || self.is_current() { mode } else { mode & 0o777 };
        Attributes { mode: Some(mode), owner: old.owner, ..self.source.attributes }
    }

    /// Somebody chose the old mode, so it stays, with two exceptions. A file becomes executable if
    /// its source is. And the group or others lose all access if the source gives them none.
    fn merge_modes(&self, source: u32, old: u32) -> u32 {
        let mut mode = old;
        if !self.is_folder() && old & EXECUTE == 0 {
            let readers = (old & READ) >> 2;
            mode |= source & readers;
        }
        for class in [GROUP, OTHERS] {
            if source & class == 0 {
                mode &= !class;
            }
        }
        mode
    }

    /// Whether the target has this mode and time already.
    pub fn has(&self, wanted: Attributes) -> bool {
        let old = self.old_attributes();
        !wanted.changes_mode(old) && wanted.modified == old.modified
    }

    /// The target's attributes, if it is of the same kind as the source.
    pub fn old_attributes(&self) -> Attributes {
        match self.target {
            Some(target) if target.kind == self.source.kind => target.attributes,
            _ => Attributes::default(),
        }
    }

    /// Why the source cannot take the target's place, if it cannot.
    pub fn mismatch(&self) -> Option<String> {
        let source = self.source.kind;
        if source == Kind::Special {
            return Some(format!("the source is a {}", source.name()));
        }
        let target = self.target?.kind;
        if source == target || (source == Kind::Link && target == Kind::File) {
            return None;
        }
        let advice = if target == Kind::Link { "; exclude it, or remove the symlink" } else { "" };
        Some(format!(
            "the source is a {}, but the target is a {}{advice}",
            source.name(),
            target.name()
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_mode() {
        let file = |mode| Metadata {
            kind: Kind::File,
            size: 1,
            attributes: Attributes { mode: Some(mode), ..Attributes::default() },
            revision: 0,
        };
        let cases = [
            (0o644, 0o640, 0o640),
            (0o644, 0o755, 0o755),
            (0o644, 0o664, 0o664),
            (0o666, 0o440, 0o440),
            (0o755, 0o640, 0o750),
            (0o755, 0o744, 0o744),
            (0o600, 0o644, 0o600),
            (0o6755, 0o600, 0o700),
            (0o644, 0o4755, 0o755),
        ];
        for (source, old, expected) in cases {
            let item = Item { target: Some(file(old)), ..Item::new([], file(source)) };
            assert_eq!(item.wanted().mode, Some(expected), "{source:o} over {old:o}");
        }
    }
}
