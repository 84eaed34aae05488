use pubsub_proto::mutex::{Algorithm, Load, Plan};

/// What the textbook says that an entry costs, when nothing fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    /// In symbols, and worked out for the plan.
    pub text: String,
    /// The fewest messages an entry.
    pub least: u64,
    /// The most, if there is a bound.
    pub most: Option<u64>,
}

impl Formula {
    /// The formula of a plan's algorithm, for its nodes and load.
    pub fn of(plan: &Plan) -> Self {
        let nodes = u64::from(plan.nodes);
        let (twice, thrice) = (2 * (nodes - 1), 3 * (nodes - 1));
        let (text, least, most) = match (plan.algorithm, plan.load) {
            (Algorithm::Central, _) => ("3".to_owned(), 3, Some(3)),
            (Algorithm::Lamport, _) => (format!("3(n-1) = {thrice}"), thrice, Some(thrice)),
            (Algorithm::LamportLean, _) => {
                (format!("2(n-1) to 3(n-1) = {twice} to {thrice}"), twice, Some(thrice))
            }
            (Algorithm::RicartAgrawala, _) => (format!("2(n-1) = {twice}"), twice, Some(twice)),
            (Algorithm::Lelann, _) if nodes == 1 => ("0 when alone".to_owned(), 0, Some(0)),
            (Algorithm::Lelann, Load::Heavy) => ("1".to_owned(), 1, Some(1)),
            (Algorithm::Lelann, Load::Light) => ("1 or more".to_owned(), 1, None),
            (Algorithm::Chandy, _) => (format!("0 or n = {nodes}"), 0, Some(nodes)),
            (Algorithm::Raymond, load) => {
                let most = 2 * u64::from(plan.setup().diameter());
                let saturated = 4.0 * (nodes - 1) as f64 / nodes as f64;
                let text = match load {
                    Load::Light => format!("at most 2d = {most}"),
                    Load::Heavy => format!("near 4(n-1)/n = {saturated:.2}"),
                };
                (text, 0, Some(most))
            }
            (Algorithm::None, _) => ("0".to_owned(), 0, Some(0)),
        };
        Formula { text, least, most }
    }

    /// Whether this many messages for this many entries agree with it.
    pub fn allows(&self, messages: u64, entries: u64) -> bool {
        messages >= self.least * entries && self.most.is_none_or(|most| messages <= most * entries)
    }
}
