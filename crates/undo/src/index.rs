//! Every path of a project that is no product, as the last scan saw it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use serde::de::{Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::files::on_disk;
use crate::git::Repository;
use crate::key::Key;
use crate::node::{Content, Node};
use crate::owner::Departed;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Index {
    pub nodes: Nodes,
    /// By the root of their work tree.
    pub repositories: BTreeMap<Key, Repository>,
    /// The person's content that calls took away, latest last.
    pub departed: VecDeque<Departed>,
}

/// The nodes, by path.
#[derive(Debug, Default)]
pub(crate) struct Nodes(pub BTreeMap<Key, Node>);

impl Nodes {
    pub fn get(&self, key: &Key) -> Option<&Node> {
        self.0.get(key)
    }

    pub fn content(&self, key: &Key) -> Option<Content> {
        self.get(key).map(|node| node.content)
    }

    /// The node at `key` and those below it. A folder comes before what is in it.
    pub fn within(&self, key: &Key) -> impl Iterator<Item = (&Key, &Node)> + use<'_> {
        self.0.get_key_value(key).into_iter().chain(self.0.range(key.descendants()))
    }

    pub fn remove_below(&mut self, key: &Key) -> Vec<(Key, Node)> {
        self.0.extract_if(key.descendants(), |_, _| true).collect()
    }

    /// Has the next scan list the `folders`, since work may have come into one of their products.
    pub fn judge_products_again(&mut self, folders: &[Key]) {
        for folder in folders {
            if let Some(node) = self.0.get_mut(folder) {
                node.recheck = true;
            }
        }
    }

    /// The room that their saved copies take.
    pub fn saved_size(&self) -> u64 {
        self.0.values().filter(|node| node.copy().is_some()).map(|node| on_disk(node.size)).sum()
    }
}

// Each key is stored as the length that it shares with the one before it, and the rest.

impl Serialize for Nodes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut previous: &[u8] = &[];
        serializer.collect_seq(self.0.iter().map(|(key, node)| {
            let shared = previous.iter().zip(key.bytes()).take_while(|(a, b)| a == b).count();
            previous = key.bytes();
            (shared, Bytes(&previous[shared..]), node)
        }))
    }
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(NodesVisitor)
    }
}

/// Serde would write a plain slice one byte at a time.
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Builds the keys as it reads, which spares a second list as large as the index.
struct NodesVisitor;

impl<'de> Visitor<'de> for NodesVisitor {
    type Value = Nodes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sorted list of nodes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Nodes, A::Error> {
        let mut nodes: Vec<(Key, Node)> = Vec::with_capacity(list.size_hint().unwrap_or_default());
        while let Some((shared, rest, node)) = list.next_element::<(usize, &[u8], Node)>()? {
            let previous = nodes.last().map(|(key, _)| key.bytes()).unwrap_or_default();
            let start = previous.get(..shared).ok_or_else(|| A::Error::custom("a bad key"))?;
            nodes.push((Key::from_bytes([start, rest].concat()), node));
        }
        Ok(Nodes(nodes.into_iter().collect()))
    }
}
