//! From the ids of a file, which may be sparse, to vertex numbers without gaps, and back.

use std::ops::Range;

use hashbrown::HashMap;
use pubsub_proto::paths::{Vertex, VertexId};

/// Lower ids are marked in a bit set, which stays in the cache where a hash table would not.
const FIRST_LARGE_ID: u32 = 1 << 27;

/// The ids of a graph's vertices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Names(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    /// The ids have no gaps, and are the numbers.
    Run(Range<u32>),
    /// The ids, ascending, of the vertices from 1 up.
    Listed(Vec<VertexId>),
}

impl Names {
    /// Vertices whose ids are their numbers.
    pub fn run(vertices: Range<u32>) -> Self {
        Names(Form::Run(vertices))
    }

    /// The numbers of all vertices.
    pub fn vertices(&self) -> Range<u32> {
        match &self.0 {
            Form::Run(vertices) => vertices.clone(),
            Form::Listed(ids) => 1..ids.len() as u32 + 1,
        }
    }

    /// The id of a vertex.
    #[inline]
    pub fn id(&self, vertex: Vertex) -> VertexId {
        match &self.0 {
            Form::Run(_) => VertexId(vertex.0.into()),
            Form::Listed(ids) => ids[vertex.0 as usize - 1],
        }
    }

    /// The vertex with this id, if there is one.
    pub fn vertex(&self, id: VertexId) -> Option<Vertex> {
        let number = match &self.0 {
            Form::Run(vertices) => id.0.try_into().ok().filter(|id| vertices.contains(id)),
            Form::Listed(ids) => ids.binary_search(&id).ok().map(|index| index as u32 + 1),
        };
        number.map(Vertex)
    }
}

/// Notes ids as they are read, and gives each a provisional number.
#[derive(Debug, Default)]
pub(super) struct Register {
    small: Vec<u64>,
    large: HashMap<VertexId, u32>,
    count: u32,
}

impl Register {
    #[inline]
    pub(super) fn note(&mut self, id: VertexId) -> Vertex {
        if id.0 >= FIRST_LARGE_ID.into() {
            let next = FIRST_LARGE_ID + self.large.len() as u32;
            let number = *self.large.entry(id).or_insert(next);
            self.count += u32::from(number == next);
            return Vertex(number);
        }
        let (word, bit) = (id.0 as usize / 64, 1 << (id.0 % 64));
        if word >= self.small.len() {
            self.small.resize(word + 1, 0);
        }
        self.count += u32::from(self.small[word] & bit == 0);
        self.small[word] |= bit;
        Vertex(id.0 as u32)
    }

    /// The distinct ids so far.
    pub(super) fn count(&self) -> u32 {
        self.count
    }

    /// Turns the provisional numbers in `vertices` into final ones.
    pub(super) fn finish<'a>(self, vertices: impl Iterator<Item = &'a mut Vertex>) -> Names {
        let mut ids = Vec::with_capacity(self.count as usize);
        let mut ids_before_word = Vec::with_capacity(self.small.len());
        for (first_id, mut word) in (0..).step_by(64).zip(self.small.iter().copied()) {
            ids_before_word.push(ids.len() as u32);
            while word != 0 {
                ids.push(VertexId(first_id + u64::from(word.trailing_zeros())));
                word &= word - 1;
            }
        }
        if let (Some(first), Some(last)) = (ids.first(), ids.last())
            && last.0 - first.0 + 1 == ids.len() as u64
            && self.large.is_empty()
        {
            return Names::run(first.0 as u32..last.0 as u32 + 1);
        }
        let mut large: Vec<_> = self.large.into_iter().collect();
        large.sort_unstable();
        let mut large_numbers = vec![0; large.len()];
        for (id, provisional) in large {
            ids.push(id);
            large_numbers[(provisional - FIRST_LARGE_ID) as usize] = ids.len() as u32;
        }
        vertices.for_each(|Vertex(number)| {
            *number = match number.checked_sub(FIRST_LARGE_ID) {
                Some(index) => large_numbers[index as usize],
                None => {
                    let word = *number as usize / 64;
                    ids_before_word[word] + (self.small[word] << (63 - *number % 64)).count_ones()
                }
            };
        });
        Names(Form::Listed(ids))
    }
}
