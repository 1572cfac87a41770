//! Words as paths.

use crate::{HoleKind, Word};

const SEPARATORS: [char; 2] = ['/', '\\'];

impl Word {
    /// Whether the path does not depend on the current folder, or starts with something unknown.
    pub(crate) fn is_rooted(&self) -> bool {
        self.text.starts_with(SEPARATORS)
            || matches!(self.text.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic())
            || self.leading_hole().is_some_and(|hole| hole.kind != HoleKind::Wildcard)
    }

    /// The path that `cd other` reaches from this one.
    pub(crate) fn join(&self, other: &Self) -> Self {
        if other.is_rooted() {
            return other.clone();
        }
        let mut path = self.clone();
        let mut rest = other.text.as_str();
        loop {
            let (step, after) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
            match step {
                "." => {}
                ".." => match path.split_name() {
                    Some((parent, name)) if !matches!(name, "." | "..") => path = parent,
                    _ => break,
                },
                _ => break,
            }
            rest = after;
        }
        if !rest.is_empty() {
            if path.text == "." {
                path.text.clear();
            } else if !path.text.ends_with(SEPARATORS) {
                path.text.push('/');
            }
            path.push(&other.slice_from(other.text.len() - rest.len()));
        }
        path
    }

    /// What `dirname` and `basename` print, if the last component is known.
    pub(crate) fn split_name(&self) -> Option<(Self, &str)> {
        let path = self.text.trim_end_matches(SEPARATORS);
        let start = path.rfind(SEPARATORS).map_or(0, |separator| separator + 1);
        let name = &path[start..];
        if name.is_empty() || name.ends_with(':') || self.holes.iter().any(|h| h.range.end > start)
        {
            return None;
        }
        let parent = match start {
            0 => Self::literal("."),
            _ if start == 1 || path[..start - 1].ends_with(':') => self.slice(0..start),
            _ => self.slice(0..start - 1),
        };
        Some((parent, name))
    }
}
