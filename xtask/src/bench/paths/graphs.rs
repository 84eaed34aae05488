//! The graphs of the benchmark. Vertices count from 0 here and from 1 in files, and the first is
//! the source.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const HEAVIEST: u32 = 1000;

pub struct Graph {
    vertices: u32,
    edges: Vec<[u32; 3]>,
}

fn random() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

impl Graph {
    /// A square of two-way streets of random lengths, numbered row by row.
    pub fn grid(side: u32) -> Self {
        let (mut random, vertices, mut edges) = (random(), side * side, Vec::new());
        for here in 0..vertices {
            let right = Some(here + 1).filter(|right| right % side != 0);
            for there in right.into_iter().chain(Some(here + side).filter(|&up| up < vertices)) {
                let weight = random.random_range(1..=HEAVIEST);
                edges.extend([[here, there, weight], [there, here, weight]]);
            }
        }
        Graph { vertices, edges }
    }

    /// Edges between any two vertices, in no order, and a ring that reaches them all.
    pub fn random(vertices: u32, edges: u32) -> Self {
        let mut random = random();
        let edges = (0..edges).map(|edge| {
            let [from, to] = match edge < vertices {
                true => [edge, (edge + 1) % vertices],
                false => [(); 2].map(|()| random.random_range(0..vertices)),
            };
            [from, to, random.random_range(1..=HEAVIEST)]
        });
        let mut edges: Vec<_> = edges.collect();
        edges.shuffle(&mut random);
        Graph { vertices, edges }
    }

    /// Puts a row of forks before the source. At each, one heavy edge beats two light ones in hops,
    /// so a search with no bound may find 2^forks ever shorter ways into the graph.
    pub fn behind_forks(self, forks: u32) -> Self {
        let fork = |fork: u32| {
            let (start, weight) = (2 * fork, 1 << (forks - fork));
            [[start, start + 2, weight + 2], [start, start + 1, 1], [start + 1, start + 2, 1]]
        };
        self.behind(2 * forks, (0..forks).flat_map(fork))
    }

    /// Puts a path before the source, each step of which offers a slightly shorter way into the
    /// graph. All are longer than the path, so a search that hurries floods the graph at each.
    pub fn behind_shortcuts(self, steps: u32) -> Self {
        let step = |step: u32| {
            let onward = (step + 1 < steps).then_some([step, step + 1, 1]);
            onward.into_iter().chain([[step, steps, 3 * steps - 2 * step]])
        };
        self.behind(steps, (0..steps).flat_map(step))
    }

    /// The same with the vertices in a random order, so that a block is no region.
    pub fn shuffled(mut self) -> Self {
        let mut names: Vec<_> = (0..self.vertices).collect();
        names[1..].shuffle(&mut random());
        for [from, to, _] in &mut self.edges {
            (*from, *to) = (names[*from as usize], names[*to as usize]);
        }
        self
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        writeln!(file, "p sp {} {}", self.vertices, self.edges.len())?;
        for [from, to, weight] in &self.edges {
            writeln!(file, "a {} {} {weight}", from + 1, to + 1)?;
        }
        Ok(file.flush()?)
    }

    fn behind(self, vertices: u32, front: impl Iterator<Item = [u32; 3]>) -> Self {
        let moved = |[from, to, weight]: [u32; 3]| [from + vertices, to + vertices, weight];
        let edges = front.chain(self.edges.into_iter().map(moved)).collect();
        Graph { vertices: vertices + self.vertices, edges }
    }
}
