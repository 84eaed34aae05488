//! Weighted graphs: spanning trees, shortest paths and components.

use std::collections::BTreeMap;

use petgraph::algo::{dijkstra, min_spanning_tree};
use petgraph::data::FromElements;
use petgraph::graph::{EdgeReference, NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

/// A two-way link. Links sort by weight first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link<N> {
    /// What it costs to cross, in any unit.
    pub weight: u64,
    /// The nodes that it joins, the lower first.
    pub ends: (N, N),
}

impl<N: Ord> Link<N> {
    /// The link between `one` and `other`.
    pub fn new(one: N, other: N, weight: u64) -> Self {
        Link { weight, ends: if one <= other { (one, other) } else { (other, one) } }
    }
}

/// Nodes and weighted links. Ties go by the nodes' order, so no answer depends on the order in
/// which nodes or links were given.
///
/// ```
/// use pubsub_grid::network::{Link, Network};
///
/// let links = [Link::new('a', 'b', 2), Link::new('b', 'c', 2), Link::new('a', 'c', 3)];
/// let network = Network::new(['z'], links);
/// let tree = network.spanning_forest();
///
/// assert_eq!(tree.links().map(|link| link.weight).sum::<u64>(), 4);
/// assert_eq!(network.next_hops('c')[&'a'], 'c');
/// assert_eq!(tree.next_hops('c')[&'a'], 'b');
/// assert_eq!(network.components(), [vec!['a', 'b', 'c'], vec!['z']]);
/// ```
#[derive(Clone, Debug)]
pub struct Network<N> {
    /// Ascending. A node's place here is its index in `graph`.
    nodes: Vec<N>,
    graph: UnGraph<(), Link<N>>,
}

impl<N: Copy + Ord> Network<N> {
    /// The network of these nodes and links. The ends of a link need not be among `nodes`.
    pub fn new(
        nodes: impl IntoIterator<Item = N>,
        links: impl IntoIterator<Item = Link<N>>,
    ) -> Self {
        let links = Vec::from_iter(links);
        let mut nodes = Vec::from_iter(nodes);
        nodes.extend(links.iter().flat_map(|link| [link.ends.0, link.ends.1]));
        nodes.sort_unstable();
        nodes.dedup();
        let mut graph = UnGraph::with_capacity(nodes.len(), links.len());
        nodes.iter().for_each(|_| _ = graph.add_node(()));
        let index = |node| NodeIndex::new(nodes.partition_point(|&other| other < node));
        for link in links {
            graph.add_edge(index(link.ends.0), index(link.ends.1), link);
        }
        Network { nodes, graph }
    }

    /// The nodes, ascending.
    pub fn nodes(&self) -> &[N] {
        &self.nodes
    }

    /// The links.
    pub fn links(&self) -> impl Iterator<Item = Link<N>> {
        self.graph.edge_weights().copied()
    }

    /// The same nodes, with a minimum spanning tree of each component.
    pub fn spanning_forest(&self) -> Self {
        let graph = UnGraph::from_elements(min_spanning_tree(&self.graph));
        Network { nodes: self.nodes.clone(), graph }
    }

    /// For each other node that can reach `target`, its next neighbour on a lightest path. Of
    /// equally light paths one with the fewest links is taken, so links of weight 0 make no loop.
    pub fn next_hops(&self, target: N) -> BTreeMap<N, N> {
        let Ok(target) = self.nodes.binary_search(&target).map(NodeIndex::new) else {
            return BTreeMap::new();
        };
        let cost = |edge: EdgeReference<'_, Link<N>>| u128::from(edge.weight().weight) << 32 | 1;
        let distances = dijkstra(&self.graph, target, None, cost);
        let next_hop = |&from: &NodeIndex| {
            let ways = self.graph.edges(from);
            let (_, next) =
                ways.map(|edge| (cost(edge) + distances[&edge.target()], edge.target())).min()?;
            Some((self.nodes[from.index()], self.nodes[next.index()]))
        };
        distances.keys().filter(|&&from| from != target).filter_map(next_hop).collect()
    }

    /// The groups of nodes that can reach each other, each ascending, by their lowest node.
    pub fn components(&self) -> Vec<Vec<N>> {
        let mut sets = UnionFind::new(self.nodes.len());
        for edge in self.graph.edge_references() {
            sets.union(edge.source().index(), edge.target().index());
        }
        let mut components = BTreeMap::<usize, Vec<N>>::new();
        for (set, &node) in sets.into_labeling().into_iter().zip(&self.nodes) {
            components.entry(set).or_default().push(node);
        }
        let mut components = Vec::from_iter(components.into_values());
        components.sort_unstable();
        components
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Link, Network};

    const NODES: usize = 6;

    fn links() -> impl Strategy<Value = Vec<Link<usize>>> {
        let link = (0..NODES, 0..NODES, 0..4u64).prop_map(|(a, b, weight)| Link::new(a, b, weight));
        prop::collection::vec(link, 0..9)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_subset_of_links_spans_as_much_for_less(links in links()) {
            let network = Network::new(0..NODES, links.clone());
            let weight = |network: &Network<_>| network.links().map(|link| link.weight).sum::<u64>();
            let subsets = (0..1 << links.len()).map(|chosen: u32| {
                let kept = (0..).zip(&links).filter(|(place, _)| chosen >> place & 1 == 1);
                Network::new(0..NODES, kept.map(|(_, &link)| link))
            });
            let spanning = subsets.filter(|subset| subset.components() == network.components());
            let forest = network.spanning_forest();
            prop_assert_eq!(forest.components(), network.components());
            prop_assert_eq!(Some(weight(&forest)), spanning.map(|subset| weight(&subset)).min());
        }

        #[test]
        fn next_hops_lead_along_the_paths_of_bellman_and_ford(links in links()) {
            let mut distances = [None::<u64>; NODES];
            distances[0] = Some(0);
            for Link { weight, ends: (a, b) } in links.iter().cycle().take(NODES * links.len()) {
                for (from, to) in [(*a, *b), (*b, *a)] {
                    let through = distances[from].map(|distance| distance + weight);
                    distances[to] = distances[to].into_iter().chain(through).min();
                }
            }
            let hops = Network::new(0..NODES, links.clone()).next_hops(0);
            for (from, distance) in distances.into_iter().enumerate() {
                let path = std::iter::successors(Some(from), |at| hops.get(at).copied());
                let path = Vec::from_iter(path.take(NODES + 1));
                let step = |pair: &[usize]| {
                    let ends = Link::new(pair[0], pair[1], 0).ends;
                    links.iter().filter(|link| link.ends == ends).map(|link| link.weight).min()
                };
                let walked = path.windows(2).map(step).sum::<Option<u64>>();
                prop_assert_eq!(walked.filter(|_| path.last() == Some(&0)), distance);
            }
        }
    }
}
