//! Whole searches in one process, from the text of a file, against petgraph.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::iter::once;
use std::num::NonZeroU32;

use petgraph::algo::dijkstra;
use petgraph::graph::DiGraph;
use pubsub_proto::RankCount;
use pubsub_runtime::engine::{Engine, Watch};
use pubsub_runtime::paths::{self, Direction, Found, Query, Search, VertexId};
use pubsub_runtime::pool::Termination;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

type Edges = Vec<(u64, u64, f64)>;

/// Searches from the start of the first edge.
fn run(search: &Search, edges: &Edges, target: Option<u64>, ranks: u16) -> Found {
    let mut text = String::new();
    edges.iter().for_each(|(from, to, weight)| writeln!(text, "{from} {to} {weight}").unwrap());
    let graph = paths::read(once(text)).unwrap();
    let query = Query::new(graph, VertexId(edges[0].0), target.map(VertexId)).unwrap();
    search.run(&mut Engine::local(RankCount::new(ranks).unwrap()), Some(query)).unwrap().unwrap()
}

fn rows(found: &Found) -> Vec<(u64, f64)> {
    found.rows().map(|row| (row.vertex.0, row.distance)).collect()
}

fn directed(edges: &Edges, direction: Direction) -> Edges {
    let backwards = edges.iter().map(|&(from, to, weight)| (to, from, weight));
    edges.iter().copied().chain(backwards.filter(|_| direction == Direction::BothWays)).collect()
}

fn by_petgraph(edges: &Edges) -> Vec<(u64, f64)> {
    let (mut graph, mut nodes) = (DiGraph::<(), f64>::new(), BTreeMap::new());
    for &(from, to, weight) in edges {
        let [from, to] =
            [from, to].map(|id| *nodes.entry(id).or_insert_with(|| graph.add_node(())));
        graph.add_edge(from, to, weight);
    }
    let distances = dijkstra(&graph, nodes[&edges[0].0], None, |edge| *edge.weight());
    let distance = |node| distances.get(&node).copied().unwrap_or(f64::INFINITY);
    nodes.into_iter().map(|(id, node)| (id, distance(node))).collect()
}

#[test]
fn distances_and_paths_agree_with_petgraph_on_random_graphs() {
    for seed in 0..600 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let vertices = random.random_range(1..200u64);
        let spacing = [1, 3, 5_000_000_011][seed as usize % 3];
        let heaviest = 1u32 << random.random_range(0..12);
        let edges = (0..random.random_range(1..=4 * vertices)).map(|_| {
            let [from, to] = [(); 2].map(|()| spacing * random.random_range(0..vertices));
            (from, to, f64::from(random.random_range(0..=heaviest)) / 10.0)
        });
        let edges: Edges = edges.collect();
        let search = Search {
            direction: [Direction::OneWay, Direction::BothWays][seed as usize / 3 % 2],
            workers: NonZeroU32::new(random.random_range(0..120)),
            termination: [Termination::Tree, Termination::Counter][seed as usize / 6 % 2],
            seed: random.random_bool(0.5).then_some(seed),
            watch: Watch::default(),
        };
        let ranks = random.random_range(1..40);
        let arcs = directed(&edges, search.direction);
        let expected = by_petgraph(&arcs);
        assert_eq!(rows(&run(&search, &edges, None, ranks)), expected, "seed {seed}");

        let target = expected[random.random_range(0..expected.len())];
        let path = rows(&run(&search, &edges, Some(target.0), ranks));
        let start = if target.1.is_finite() { (edges[0].0, 0.0) } else { target };
        assert_eq!((path[0], path[path.len() - 1]), (start, target), "seed {seed}");
        for step in path.windows(2) {
            let is_step =
                |&(from, to, weight): &_| from == step[0].0 && (to, step[0].1 + weight) == step[1];
            assert!(arcs.iter().any(is_step), "seed {seed}");
        }
    }
}

/// Two-way streets on the vertices from 0, with weights from `weight`.
fn grid(side: u64, mut weight: impl FnMut() -> f64) -> Edges {
    let rows = (0..side * side).filter(|here| (here + 1) % side != 0).map(|here| (here, here + 1));
    let streets = rows.chain((side..side * side).map(|here| (here - side, here)));
    streets.flat_map(|(a, b)| [(a, b, weight()), (b, a, weight())]).collect()
}

#[test]
fn of_equal_paths_every_schedule_picks_the_same() {
    let edges = grid(12, || 1.0);
    let path = |seed| rows(&run(&Search { seed, ..Search::default() }, &edges, Some(143), 7));
    (0..20).for_each(|seed| assert_eq!(path(Some(seed)), path(None)));
}

#[test]
fn graphs_built_to_waste_work_take_few_relaxations_and_few_rounds() {
    const FRONT: u64 = 10_000;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let streets = grid(100, || random.random_range(0.0..1.0));
    // One heavy edge against two light ones, 40 times over.
    let forks = (0..40).flat_map(|fork| {
        let (start, weight) = (FRONT + 2 * fork, 0.5f64.powi(fork as i32) * 1e6);
        [(start, start + 2, weight), (start, start + 1, 0.0), (start + 1, start + 2, 0.0)]
    });
    // A path that lets the step grow wide, with an ever shorter way in from each of its vertices.
    let shortcuts = (0..500).flat_map(|step| {
        [(FRONT + step, FRONT + step + 1, 1e3), (FRONT + step, 0, 2e3 * (500 - step) as f64)]
    });
    let fronts: [Edges; 3] =
        [Vec::new(), forks.chain([(FRONT + 80, 0, 0.0)]).collect(), shortcuts.collect()];
    for mut edges in fronts {
        edges.extend(&streets);
        let mut ids: Vec<u64> = (0..2 * FRONT).collect();
        ids.shuffle(&mut random);
        edges.iter_mut().for_each(|(a, b, _)| (*a, *b) = (ids[*a as usize], ids[*b as usize]));
        for seed in [None, Some(1), Some(2)] {
            let watch = Watch { count: true, trace: None };
            let found = run(&Search { seed, watch, ..Search::default() }, &edges, None, 32);
            assert_eq!(rows(&found), by_petgraph(&edges));
            assert!(found.relaxations() <= 2 * found.edges, "{}", found.relaxations());
            // A round for each vertex would also keep the relaxations low.
            assert!(found.report.count("resume") < 5000, "{:?}", found.report.messages);
        }
    }
}
