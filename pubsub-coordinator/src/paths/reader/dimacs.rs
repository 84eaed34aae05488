//! The `.gr` files of the ninth DIMACS challenge: `p sp VERTICES ARCS`, then `a from to weight`.

use pubsub_proto::paths::{Edge, Vertex, VertexId};

use super::cells::{self, Cell, Delimiter};
use super::numbers::{Entry, Numbers, vertex};
use super::{KeptLine, Line, Problem, Read};
use crate::paths::graph::Pages;
use crate::paths::{Graph, MAX_EDGES, MAX_VERTICES, Names};

#[derive(Debug)]
pub(super) struct Dimacs {
    vertices: u32,
    arcs: u64,
    numbers: Numbers,
    edges: Pages,
    /// For the report on a file that is cut short.
    last_line: KeptLine,
}

impl Dimacs {
    /// Starts from the `p` line.
    pub(super) fn new(line: Line<'_>, cells: &[Cell<'_>]) -> Read<Self> {
        let [_, kind, vertices, arcs] = cells else { return Problem::BadProblemLine.on(line) };
        let is_ours = kind.text.eq_ignore_ascii_case("sp");
        let (true, Ok(vertices @ 1u64..), Ok(arcs)) =
            (is_ours, vertices.text.parse(), arcs.text.parse())
        else {
            return Problem::BadProblemLine.on(line);
        };
        if vertices > MAX_VERTICES.into() {
            return Problem::TooManyVertices.on(line);
        } else if arcs > MAX_EDGES {
            return Problem::TooManyEdges.on(line);
        }
        let (numbers, edges) = Default::default();
        Ok(Dimacs { vertices: vertices as u32, arcs, numbers, edges, last_line: line.keep() })
    }

    #[inline]
    pub(super) fn read(&mut self, line: Line<'_>) -> Read<()> {
        let plain = line.text.strip_prefix("a ").and_then(|rest| self.numbers.plain_entry(rest));
        let edge = match plain.and_then(|entry| self.edge(entry)) {
            Some(edge) => edge,
            None => match self.any_edge(line)? {
                Some(edge) => edge,
                None => return Ok(()),
            },
        };
        if self.edges.count() == self.arcs {
            return Problem::SurplusArc(self.arcs).on(line);
        }
        self.edges.push(edge);
        self.last_line.number = line.number;
        line.text.clone_into(&mut self.last_line.text);
        Ok(())
    }

    pub(super) fn finish(self) -> Read<Graph> {
        let (found, declared) = (self.edges.count(), self.arcs);
        if found < declared {
            return Problem::Truncated { found, declared }.on(self.last_line.line());
        }
        self.numbers.finish()?;
        Ok(Graph { names: Names::run(1..self.vertices + 1), edges: self.edges })
    }

    #[inline]
    fn edge(&self, entry: Entry) -> Option<Edge> {
        let (from, to) = (self.declared(entry.from)?, self.declared(entry.to)?);
        Some(Edge { from, to, weight: entry.weight? })
    }

    #[inline]
    fn declared(&self, id: VertexId) -> Option<Vertex> {
        (1..=self.vertices.into()).contains(&id.0).then_some(Vertex(id.0 as u32))
    }

    #[inline(never)]
    fn any_edge(&mut self, line: Line<'_>) -> Read<Option<Edge>> {
        let end = |cell| match self.declared(vertex(line, Some(cell))?) {
            Some(vertex) => Ok(vertex),
            None => Problem::UndeclaredVertex(self.vertices).at(line, cell),
        };
        match &cells::split(line, Delimiter::of_row(line.text))?[..] {
            [] => Ok(None),
            [kind, ..] if kind.text.starts_with(['c', 'C']) => Ok(None),
            [kind, from, to, weight] if kind.text.eq_ignore_ascii_case("a") => {
                let (from, to) = (end(from)?, end(to)?);
                Ok(Some(Edge { from, to, weight: self.numbers.weight(line, weight)? }))
            }
            _ => Problem::NotArc.on(line),
        }
    }
}
