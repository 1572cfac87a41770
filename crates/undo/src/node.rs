//! What is known of one path.

pub(crate) use handrail_core::undo::Gap;
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::objects::ObjectId;
use crate::owner::Authorship;
use crate::stat::{Kind, Stamp, Stat};

/// A file, link or folder as it was last seen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Node {
    pub stamp: Stamp,
    /// The stamp proves nothing, so the next scan must look again.
    pub recheck: bool,
    /// It is taken for a product, and is saved only in case that is wrong.
    pub is_product: bool,
    pub kind: Kind,
    pub mode: u16,
    pub size: u64,
    pub content: Content,
    /// Set if it is an agent's work. Boxed, since nearly all nodes have none.
    pub author: Option<Box<Authorship>>,
}

/// Where a node's content can be had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// A folder, whose children have nodes of their own.
    Children,
    /// From git: it is what the last commit holds.
    Committed(ObjectId),
    /// From the store.
    Saved(ObjectId),
    /// Nowhere.
    Unsaved(Gap),
    /// A `.git` folder that is too large to copy. Only the essential paths in it have nodes.
    Essentials,
    /// Its folder of objects, from the set of hard links that has this name in the store.
    Linked(ObjectId),
}

impl Node {
    /// A node whose content is yet to be looked at.
    pub fn new(stat: &Stat) -> Self {
        let is_folder = stat.kind == Kind::Folder;
        Self {
            stamp: stat.stamp(),
            recheck: stat.is_recent(),
            is_product: false,
            kind: stat.kind,
            mode: stat.mode,
            size: if is_folder { 0 } else { stat.size },
            content: if is_folder { Content::Children } else { Content::Unsaved(Gap::NoTime) },
            author: None,
        }
    }

    pub fn id(&self) -> Option<ObjectId> {
        match self.content {
            Content::Committed(id) | Content::Saved(id) => Some(id),
            _ => None,
        }
    }

    /// The name of its copy in the store.
    pub fn copy(&self) -> Option<ObjectId> {
        if let Content::Saved(id) = self.content { Some(id) } else { None }
    }

    /// The name of its set of links in the store.
    pub fn links(&self) -> Option<ObjectId> {
        if let Content::Linked(id) = self.content { Some(id) } else { None }
    }

    pub fn gap(&self) -> Option<Gap> {
        if let Content::Unsaved(gap) = self.content { Some(gap) } else { None }
    }

    /// The metadata at `key`, if nothing has written there since this node was made.
    pub fn stat_if_unchanged(&self, key: &Key) -> Option<Stat> {
        Stat::of(key).ok()?.filter(|stat| stat.stamp() == self.stamp)
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn is_committed(&self) -> bool {
        matches!(self.content, Content::Committed(_))
    }

    /// Whether it is a file with something in it that no commit holds and no tool made.
    pub fn is_uncommitted_work(&self) -> bool {
        self.kind == Kind::File && self.size > 0 && !self.is_committed() && !self.is_product
    }

    /// Whether `after`, which has taken this file's place, keeps none or next to none of its work.
    pub fn is_wiped_in(&self, after: &Self) -> bool {
        const SMALLEST: u64 = 4 << 10;
        let has_shrunk = self.size >= SMALLEST && after.size <= self.size / 10;
        after.size == 0 || has_shrunk || (after.is_committed() && !after.has_content_of(self))
    }

    /// Whether both have the same content, as far as that can be told.
    pub fn has_content_of(&self, other: &Self) -> bool {
        match (self.id(), other.id()) {
            _ if self.kind != other.kind => false,
            _ if self.is_folder() => self.links() == other.links(),
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.stamp == other.stamp,
        }
    }

    /// Whether nothing would change if one were put in the other's place.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.has_content_of(other) && (self.kind != Kind::File || self.mode == other.mode)
    }
}
