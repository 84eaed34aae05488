use pubsub_proto::RankCount;
use pubsub_proto::event::{BadLine, Event};

use crate::reader::{Lines, NextLine, parse};
use crate::roster::Roster;

/// Finds the bad lines of a file without running it, by the same rules as a run.
#[derive(Debug)]
pub struct Checker {
    roster: Roster,
    summary: Summary,
    unlinked: Vec<BadLine>,
}

/// What the good lines of a file hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The number of events.
    pub events: u64,
    /// The number of publishers.
    pub publishers: usize,
    /// Whether there are relays.
    pub has_relays: bool,
    /// The most publishers, subscribers and copies of relays that are present at once.
    pub peak_nodes: usize,
}

impl Summary {
    /// The ranks that give the coordinator and each node its own.
    pub fn ranks_for_one_node_each(&self) -> usize {
        self.peak_nodes + 1
    }
}

impl Default for Checker {
    fn default() -> Self {
        Checker {
            roster: Roster::new(RankCount::MIN),
            summary: Summary::default(),
            unlinked: Vec::new(),
        }
    }
}

impl Checker {
    /// Sums up a whole file, or finds its first bad line.
    pub fn check_all(text: &str) -> Result<Summary, Box<BadLine>> {
        let (mut checker, mut lines) =
            (Checker::default(), Lines::new(std::iter::once(text.to_owned())));
        while let NextLine::Line(number, line) = lines.next_line() {
            checker.check(number, line)?;
        }
        checker.finish().into_iter().next().map_or(Ok(checker.summary), |first| Err(first.into()))
    }

    /// Checks the next line, and gives its event if it has one. A bad line is skipped.
    pub fn check<'a>(
        &mut self,
        number: u64,
        line: &'a str,
    ) -> Result<Option<Event<'a>>, Box<BadLine>> {
        let Some(event) = parse(number, line)? else { return Ok(None) };
        if self.roster.is_network_due(Some(&event)) {
            self.unlinked.append(&mut self.roster.unlinked_relays());
        }
        self.roster.admit(number, &event).map_err(|fault| fault.report(number, line))?;
        self.summary.events += 1;
        self.summary.publishers = self.roster.publishers().len();
        self.summary.has_relays = self.roster.atlas().has_relays();
        let nodes = self.roster.nodes() + self.roster.atlas().nodes();
        self.summary.peak_nodes = self.summary.peak_nodes.max(nodes);
        Ok(Some(event))
    }

    /// At the end of the file: the lines that only later ones showed to be bad. Those are of relays
    /// that had no link to the rest when the network was used.
    pub fn finish(&mut self) -> Vec<BadLine> {
        self.unlinked.append(&mut self.roster.unlinked_relays());
        std::mem::take(&mut self.unlinked)
    }

    /// The publishers and subscribers that are present now.
    pub fn nodes(&self) -> usize {
        self.roster.nodes()
    }

    /// The lines so far.
    pub fn summary(&self) -> Summary {
        self.summary
    }
}
