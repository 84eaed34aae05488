use pubsub_proto::paths::{Findings, Row, Vertex, Via};

use super::Names;

/// The findings of all workers.
#[derive(Clone, Debug)]
pub struct Answer {
    names: Names,
    /// By ascending vertex.
    findings: Vec<Findings>,
}

impl Answer {
    /// Joins findings that cover the vertices of `names`, in order.
    pub fn new(names: Names, findings: Vec<Findings>) -> Self {
        let end = findings.iter().fold(names.vertices().start, |next, findings| {
            assert_eq!(findings.first, Vertex(next), "findings come in order, with no gap");
            next + findings.distances.len() as u32
        });
        assert_eq!(end, names.vertices().end, "every vertex has a finding");
        Answer { names, findings }
    }

    /// Every vertex, by ascending id.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let distances = self.findings.iter().flat_map(|findings| &findings.distances);
        let ids = self.names.vertices().map(|number| self.names.id(Vertex(number)));
        ids.zip(distances).map(|(vertex, &distance)| Row { vertex, distance })
    }

    /// A shortest path from the source to `target`, or `target` alone if there is none.
    ///
    /// # Panics
    /// If the plan did not want routes.
    pub fn path_to(&self, target: Vertex) -> Vec<Row> {
        let (mut path, mut next) = (Vec::new(), Some(target));
        while let Some(vertex) = next {
            assert!(path.len() < self.names.vertices().len(), "routes form no cycle");
            let (distance, via) = self.finding(vertex);
            path.push(Row { vertex: self.names.id(vertex), distance });
            next = via.vertex();
        }
        path.reverse();
        path
    }

    /// How often the workers followed an edge.
    pub fn relaxations(&self) -> u64 {
        self.findings.iter().map(|findings| findings.relaxations).sum()
    }

    fn finding(&self, vertex: Vertex) -> (f64, Via) {
        let after = self.findings.partition_point(|findings| findings.first <= vertex);
        let findings = &self.findings[after - 1];
        let index = (vertex.0 - findings.first.0) as usize;
        (findings.distances[index], findings.routes[index])
    }
}
