use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use pubsub_proto::codec;
use pubsub_proto::{CategoryId, Rank};
use serde::Deserialize;

/// An article that has been received. It shares its memory with those that came in its bundle.
#[derive(Clone)]
pub struct Article {
    /// The rank that published it.
    pub publisher: Rank,
    /// Its category.
    pub category: CategoryId,
    /// Its place among all of its publisher's articles, from 1.
    pub number: u64,
    pub(super) bundle: Arc<[u8]>,
    pub(super) body: Range<usize>,
}

/// A body is not the encoding of the type that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("article {number} of rank {publisher} does not hold a `{wanted}`: {cause}")]
pub struct WrongType {
    publisher: Rank,
    number: u64,
    wanted: &'static str,
    cause: String,
}

impl Article {
    /// The bytes that were published.
    #[inline]
    pub fn body(&self) -> &[u8] {
        &self.bundle[self.body.clone()]
    }

    /// The value that was published. The encoding names no types, so another type of the same
    /// layout decodes too.
    pub fn value<'a, T: Deserialize<'a>>(&'a self) -> Result<T, WrongType> {
        codec::decode(self.body()).map_err(|error| WrongType {
            publisher: self.publisher,
            number: self.number,
            wanted: std::any::type_name::<T>(),
            cause: match error {
                codec::WireError::Damaged(cause) => cause,
                other => other.to_string(),
            },
        })
    }
}

impl fmt::Debug for Article {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Article { publisher, category, number, body, .. } = self;
        write!(f, "article {number} of rank {publisher}, category {category}, {} B", body.len())
    }
}
