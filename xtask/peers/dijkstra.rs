//! The peer of `pubsub paths`: reads a DIMACS file or a list of `from to weight` lines, with
//! vertices from 1 and whole weights, and prints petgraph's distances from one vertex.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::{env, fs};

use petgraph::algo::dijkstra;
use petgraph::graph::DiGraph;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, source] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: dijkstra GRAPH SOURCE".into());
    };
    let mut graph = DiGraph::<(), u32>::new();
    for line in fs::read_to_string(path)?.lines().filter(|line| !line.starts_with(['c', 'p'])) {
        let mut fields = line.trim_start_matches('a').split_ascii_whitespace();
        let mut number = || fields.next().unwrap_or_default().parse::<u32>();
        graph.extend_with_edges([(number()?, number()?, number()?)]);
    }
    let source = source.parse::<u32>()?.into();
    let distances = dijkstra(&graph, source, None, |edge| u64::from(*edge.weight()));
    let mut output = BufWriter::with_capacity(128 << 10, io::stdout().lock());
    for vertex in graph.node_indices().skip(1) {
        match distances.get(&vertex) {
            Some(distance) => writeln!(output, "{} {distance}", vertex.index())?,
            None => writeln!(output, "{} Infinity", vertex.index())?,
        }
    }
    Ok(output.flush()?)
}
