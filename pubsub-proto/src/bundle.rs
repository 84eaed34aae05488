//! Articles that travel together because they have one publisher, category, batch and audience.
//!
//! ```text
//! bundle = (u32 place in the batch, u64 number, u32 body length, body)*
//! ```

use serde::{Deserialize, Serialize};

use crate::IdList;
use crate::id::EventIndex;

/// What an article takes besides its body.
pub const HEAD_BYTES: usize = 16;

/// One article of a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item<'a> {
    /// Its `P`.
    pub index: EventIndex,
    /// Its place among its publisher's articles, from 1.
    pub number: u64,
    /// Its content.
    pub body: &'a [u8],
}

impl<'a> Item<'a> {
    /// The first article of some [bytes of a bundle](Bundle::bytes), and the bytes after it.
    #[inline]
    pub fn split_off(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (index, rest) = bytes.split_first_chunk()?;
        let (number, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let index = EventIndex(u32::from_le_bytes(*index));
        Some((Item { index, number: u64::from_le_bytes(*number), body }, rest))
    }

    /// Every article of the [bytes of a bundle](Bundle::bytes).
    pub fn all_in(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let item;
            (item, bytes) = Item::split_off(bytes)?;
            Some(item)
        })
    }
}

/// A finished bundle. Under `--serial` it holds one article.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bundle<'a> {
    /// The number of articles.
    pub count: u32,
    #[serde(with = "serde_bytes")]
    bytes: &'a [u8],
}

impl<'a> Bundle<'a> {
    /// The articles, in event order.
    pub fn items(self) -> impl Iterator<Item = Item<'a>> {
        Item::all_in(self.bytes)
    }

    /// The size of all the bodies together.
    pub fn body_bytes(self) -> usize {
        self.bytes.len() - self.count as usize * HEAD_BYTES
    }

    /// The articles as they cross the wire.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }
}

/// A bundle that is being filled.
#[derive(Debug, Default)]
pub struct Bundler {
    bytes: Vec<u8>,
    indices: IdList<'static, EventIndex>,
}

impl Bundler {
    /// Adds an article.
    #[inline(always)]
    pub fn push(&mut self, item: Item<'_>) {
        self.bytes.reserve(HEAD_BYTES + item.body.len());
        self.bytes.extend_from_slice(&item.index.0.to_le_bytes());
        self.bytes.extend_from_slice(&item.number.to_le_bytes());
        self.bytes.extend_from_slice(&(item.body.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(item.body);
        self.indices.push(item.index);
    }

    /// Its size on the wire, which is 0 if it is empty.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The articles so far.
    pub fn bundle(&self) -> Bundle<'_> {
        Bundle { count: self.indices.len() as u32, bytes: &self.bytes }
    }

    /// Their events.
    pub fn indices(&self) -> IdList<'_, EventIndex> {
        self.indices.borrowed()
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.indices.clear();
    }
}
