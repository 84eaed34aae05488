//! The ids that users choose, and lists of them that cross the wire without being copied.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An id that can stand in an [`IdList`].
pub trait Id: Copy + From<u32> + Into<u32> + Serialize {}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl Id for $name {}

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> u32 {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id!(
    /// Names a publisher.
    PublisherId
);
id!(
    /// Names a subscriber. It may be used again once that subscriber has left.
    SubscriberId
);
id!(
    /// Names a category of articles.
    CategoryId
);
id!(
    /// Names a relay, whichever of its two copies works.
    RelayId
);
id!(
    /// Names a region of relays.
    RegionId
);

id!(
    /// An event's place in its batch, from 0.
    EventIndex
);

/// Ids kept in their wire form, so that sending is one copy and receiving is none.
#[derive(Clone, PartialEq, Eq)]
pub struct IdList<'a, T> {
    words: Cow<'a, [[u8; 4]]>,
    id: PhantomData<T>,
}

impl<'a, T: Id> IdList<'a, T> {
    fn of(words: Cow<'a, [[u8; 4]]>) -> Self {
        IdList { words, id: PhantomData }
    }

    /// An empty list with room for `capacity` ids.
    pub fn with_capacity(capacity: usize) -> Self {
        Self::of(Cow::Owned(Vec::with_capacity(capacity)))
    }

    /// The number of ids.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The ids, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> {
        self.words.iter().map(|&word| u32::from_le_bytes(word).into())
    }

    /// The place of `id` in a list without repeats. Short lists are searched without a branch.
    #[inline]
    pub fn position(&self, id: T) -> Option<usize> {
        let wanted = id.into().to_le_bytes();
        let places =
            self.words.iter().zip(1..).map(|(&word, place)| usize::from(word == wanted) * place);
        places.sum::<usize>().checked_sub(1)
    }

    /// The whole list, without copying it.
    pub fn borrowed(&self) -> IdList<'_, T> {
        IdList::of(Cow::Borrowed(&self.words))
    }

    /// A part of the list, without copying it.
    pub fn slice(&self, range: Range<usize>) -> IdList<'_, T> {
        IdList::of(Cow::Borrowed(&self.words[range]))
    }

    /// Adds one id at the end.
    #[inline]
    pub fn push(&mut self, id: T) {
        self.words.to_mut().push(id.into().to_le_bytes());
    }

    /// Empties the list and keeps its memory.
    pub fn clear(&mut self) {
        self.words.to_mut().clear();
    }

    /// Adds a list at the end.
    pub fn append(&mut self, other: &IdList<'_, T>) {
        self.words.to_mut().extend_from_slice(&other.words);
    }
}

impl<T: Id> Default for IdList<'_, T> {
    fn default() -> Self {
        Self::of(Cow::default())
    }
}

impl<T: Id> FromIterator<T> for IdList<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(ids: I) -> Self {
        Self::of(ids.into_iter().map(|id| id.into().to_le_bytes()).collect())
    }
}

/// The numbers, with a blank between them.
impl<T: Id> fmt::Display for IdList<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(place, id)| {
            write!(f, "{}{}", if place == 0 { "" } else { " " }, id.into())
        })
    }
}

impl<T: Id> fmt::Debug for IdList<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

impl<T: Id> Serialize for IdList<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_seq(self.iter())
        } else {
            serializer.serialize_bytes(self.words.as_flattened())
        }
    }
}

impl<'a, 'de: 'a, T: Id> Deserialize<'de> for IdList<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <&[u8]>::deserialize(deserializer)?.as_chunks() {
            (words, []) => Ok(Self::of(Cow::Borrowed(words))),
            _ => Err(de::Error::custom("a list of ids ends inside an id")),
        }
    }
}
