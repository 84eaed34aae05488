use pubsub_coordinator::paths::{Graph, Names};
use pubsub_proto::paths::{Vertex, VertexId};

use crate::Error;

/// A graph, and what is asked of it.
#[derive(Clone, Debug)]
pub struct Query {
    pub(super) graph: Graph,
    pub(super) source: Vertex,
    pub(super) target: Option<Vertex>,
}

impl Query {
    /// Asks for the path from `source` to `target`, or for the distances to all vertices. It fails
    /// if the graph lacks either.
    pub fn new(graph: Graph, source: VertexId, target: Option<VertexId>) -> Result<Self, Error> {
        let source = find(&graph.names, "source", source)?;
        let target = target.map(|id| find(&graph.names, "target", id)).transpose()?;
        Ok(Query { graph, source, target })
    }
}

fn find(names: &Names, role: &str, id: VertexId) -> Result<Vertex, Error> {
    names.vertex(id).ok_or_else(|| {
        let vertices = names.vertices();
        let [lowest, highest] = [vertices.start, vertices.end - 1].map(|at| names.id(Vertex(at)));
        Error::Usage(format!(
            "the {role}, vertex {id}, is on no line of the graph, \
             whose lowest vertex is {lowest} and whose highest is {highest}"
        ))
    })
}
