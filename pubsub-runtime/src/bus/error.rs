use pubsub_node::bus::{Ending, WrongType};
use pubsub_proto::{CategoryId, Rank};

use super::{MAX_BODY_BYTES, MAX_CATEGORIES};

/// Why a call of a [`Bus`](super::Bus) did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `try_publish` found a subscriber too far behind. The article was not published.
    #[error("full: a subscriber of the category is too far behind")]
    Full,
    /// This rank publishes in a category that it did not name at the join.
    #[error("this rank did not name category {0} when it joined")]
    NotNamed(CategoryId),
    /// No rank named this category at the join.
    #[error("no rank named category {0} when it joined")]
    NoPublisher(CategoryId),
    /// A body has this many bytes, which is more than [`MAX_BODY_BYTES`].
    #[error("a body of {0} bytes is past the limit of {MAX_BODY_BYTES}")]
    TooLarge(usize),
    /// This rank named more than [`MAX_CATEGORIES`]. The join fails on every rank.
    #[error("rank {0} named more than {MAX_CATEGORIES} categories")]
    TooManyCategories(Rank),
    /// The value's `Serialize` failed, or wrote a sequence or map of unknown length.
    #[error("the value cannot be encoded: {0}")]
    Unencodable(String),
    /// From [`Article::value`](super::Article::value).
    #[error(transparent)]
    WrongType(#[from] WrongType),
    /// The bus has ended, since every rank was in `close`, `receive` or `barrier` with nothing on
    /// its way.
    #[error("the bus is closed: every rank was closing or waiting, and nothing was on its way")]
    Closed,
    /// This rank has dropped its bus without closing it, which ends the bus for all.
    #[error("rank {0} left the bus without closing it")]
    Abandoned(Rank),
    /// No bus can be made on the communicator.
    #[error("cannot join on this communicator: {0}")]
    Communicator(String),
    /// This rank was built with a version of the library whose messages differ.
    #[error("rank {0} runs another version of pubsub-runtime")]
    OtherVersion(Rank),
}

impl From<Ending> for Error {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Closed => Error::Closed,
            Ending::Abandoned(rank) => Error::Abandoned(rank),
        }
    }
}
