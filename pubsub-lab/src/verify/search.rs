//! Gives each stay of a rejoining id a rank, so that together they print exactly the lines seen.
//!
//! With lines in any order that is an exact cover problem, so the search is bounded. It first tries
//! the ranks that the order of the lines suggests, which real outputs nearly always keep.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::HashMap;

use super::expected::{Expected, Life, NodeName};
use super::ranks::Claim;

/// The wrong turns that the search may take.
const MAX_RETREATS: usize = 200_000;

pub(super) enum Outcome {
    /// A rank for each life.
    Solved(Vec<u64>),
    Impossible,
    Undecided,
}

pub(super) struct Puzzle<'a> {
    stays: Vec<Stay<'a>>,
    /// How many lines of a key give a node a rank, and are not yet explained.
    unexplained: HashMap<(NodeName, usize, u64), i64>,
}

struct Stay<'a> {
    life: &'a Life,
    keys: Vec<usize>,
    /// The likeliest first.
    ranks: Vec<u64>,
}

/// The stays on each rank: the line of the join, and the line of the `L`.
type Tenancy = HashMap<u64, BTreeMap<u64, u64>>;

impl<'a> Puzzle<'a> {
    /// `lives` are in the order of joining.
    pub(super) fn new<'c>(
        expected: &Expected,
        lives: Vec<&'a Life>,
        claims: impl Fn(NodeName) -> &'c [Claim<'c>],
    ) -> Self {
        let mut unexplained = HashMap::new();
        let mut in_order = HashMap::<(NodeName, usize), VecDeque<u64>>::new();
        let mut ranks_of = HashMap::<NodeName, Vec<u64>>::new();
        let stay = |life: &'a Life| {
            let possible = ranks_of.entry(life.name).or_insert_with(|| {
                for &(rank, seen) in claims(life.name) {
                    *unexplained.entry((life.name, seen.key, rank)).or_default() += 1;
                    in_order.entry((life.name, seen.key)).or_default().push_back(rank);
                }
                let ranks: std::collections::BTreeSet<_> =
                    claims(life.name).iter().map(|&(rank, _)| rank).collect();
                ranks.into_iter().collect()
            });
            let keys: Vec<_> = life.mentions.iter().map(|&due| expected.due[due].key).collect();
            let hints: Vec<_> = keys
                .iter()
                .filter_map(|&key| in_order.get_mut(&(life.name, key))?.pop_front())
                .collect();
            let mut ranks = possible.clone();
            ranks.sort_by_cached_key(|rank| hints.iter().filter(|&hint| hint != rank).count());
            Stay { life, keys, ranks }
        };
        let stays = lives.into_iter().map(stay).collect();
        Puzzle { stays, unexplained }
    }

    /// With `neighbours`, no two stays may share a rank at the same time, nor share one with those.
    pub(super) fn solve(mut self, neighbours: Option<&[(&Life, u64)]>) -> Outcome {
        let mut tenancy = neighbours.map(|neighbours| {
            let mut tenancy = Tenancy::new();
            for (life, rank) in neighbours {
                tenancy.entry(*rank).or_default().insert(*life.lines.start(), *life.lines.end());
            }
            tenancy
        });
        // For each stay so far, the place of its rank in `Stay::ranks`.
        let mut choices = Vec::new();
        let (mut first_untried, mut retreats) = (0, 0);
        while choices.len() < self.stays.len() {
            let stay = choices.len();
            match (first_untried..self.stays[stay].ranks.len())
                .find(|&choice| self.take(stay, choice, &mut tenancy))
            {
                Some(choice) => {
                    choices.push(choice);
                    first_untried = 0;
                }
                None if retreats == MAX_RETREATS => return Outcome::Undecided,
                None => {
                    let Some(choice) = choices.pop() else { return Outcome::Impossible };
                    self.explain(stay - 1, choice, -1);
                    let Stay { life, ranks, .. } = &self.stays[stay - 1];
                    tenancy.as_mut().and_then(|tenancy| {
                        tenancy.get_mut(&ranks[choice])?.remove(life.lines.start())
                    });
                    (first_untried, retreats) = (choice + 1, retreats + 1);
                }
            }
        }
        Outcome::Solved(
            self.stays.iter().zip(choices).map(|(stay, choice)| stay.ranks[choice]).collect(),
        )
    }

    /// Makes a choice if it is possible.
    fn take(&mut self, stay: usize, choice: usize, tenancy: &mut Option<Tenancy>) -> bool {
        let Stay { life, ranks, .. } = &self.stays[stay];
        let (joined, left) = (*life.lines.start(), *life.lines.end());
        let tenants = tenancy.as_mut().map(|tenancy| tenancy.entry(ranks[choice]).or_default());
        if tenants
            .as_ref()
            .and_then(|tenants| tenants.range(..left).next_back())
            .is_some_and(|(_, &until)| until > joined)
        {
            return false;
        }
        if !self.explain(stay, choice, 1) {
            self.explain(stay, choice, -1);
            return false;
        }
        tenants.map(|tenants| tenants.insert(joined, left));
        true
    }

    /// Counts a stay's lines as explained, or with -1 no longer, and tells whether there were enough.
    fn explain(&mut self, stay: usize, choice: usize, sign: i64) -> bool {
        let Stay { life, keys, ranks } = &self.stays[stay];
        let mut has_enough = true;
        for &key in keys {
            let left = self.unexplained.entry((life.name, key, ranks[choice])).or_default();
            *left -= sign;
            has_enough &= *left >= 0;
        }
        has_enough
    }
}
