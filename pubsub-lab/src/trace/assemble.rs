//! Merges the logs of the ranks. No clocks are compared: each pair of nodes keeps its order, so a
//! rank's log can go on as long as what it receives has been sent.

use std::collections::VecDeque;

use hashbrown::HashMap;
use pubsub_proto::Address;
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_runtime::engine::{Note, TraceLog};

use super::{Chapter, Look, Message, Moment, Node, Printed, Step, Trace};

#[derive(Default)]
struct Assembly {
    trace: Trace,
    now: Moment,
    /// The node that the last note brought into being, if a message made it.
    newborn: Option<usize>,
    places: HashMap<Address, usize>,
    namesakes: HashMap<String, u32>,
    in_flight: HashMap<(Address, Address), VecDeque<usize>>,
}

impl Trace {
    /// Makes one trace of the logs of a run, with at most `max_messages` messages.
    pub fn assemble(title: String, logs: Vec<TraceLog>, max_messages: usize) -> Self {
        let mut assembly = Assembly::default();
        let chapter_noun = logs.first().map(|log| log.chapter_noun.clone()).unwrap_or_default();
        let mut opening: Vec<_> = logs.iter().flat_map(|log| log.opening.clone()).collect();
        opening.sort_by_key(|(address, _)| address.serial());
        opening.into_iter().for_each(|(address, portrait)| assembly.portray(address, portrait));
        let mut ranks: Vec<_> =
            logs.into_iter().map(|log| (log.notes.into_iter().peekable(), log.is_cut)).collect();
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) && !assembly.trace.is_cut {
            for (notes, is_cut) in &mut ranks {
                while !assembly.trace.is_cut
                    && let Some((node, chapter, note)) =
                        notes.next_if(|(node, _, note)| assembly.is_possible(*node, note))
                {
                    has_moved = true;
                    let is_one_too_many = matches!(note, Note::Sent { .. })
                        && assembly.trace.messages.len() == max_messages;
                    if !is_one_too_many {
                        assembly.add(node, chapter.0, note);
                    }
                    assembly.trace.is_cut = is_one_too_many || (*is_cut && notes.peek().is_none());
                }
            }
        }
        assembly.trace.chapters.sort_by_key(|chapter| chapter.number);
        assembly.trace.chapters.dedup_by_key(|chapter| chapter.number);
        Trace { title, chapter_noun, ..assembly.trace }
    }
}

impl Assembly {
    fn is_possible(&self, node: Address, note: &Note) -> bool {
        match *note {
            Note::Received(from) => {
                self.in_flight.get(&(from, node)).is_some_and(|queue| !queue.is_empty())
            }
            _ => true,
        }
    }

    fn add(&mut self, address: Address, chapter: u32, note: Note) {
        let node = self.node(address);
        let is_birth = chapter > 0 && self.trace.nodes[node].looks.is_empty();
        let was_just_born =
            std::mem::replace(&mut self.newborn, is_birth.then_some(node)) == Some(node);
        match note {
            Note::Sent { to, kind, detail } => {
                let place = self.trace.messages.len();
                self.in_flight.entry((address, to)).or_default().push_back(place);
                let message = Message {
                    from: node,
                    to: self.node(to),
                    chapter,
                    kind,
                    detail,
                    sent: self.now,
                    received: None,
                };
                self.trace.messages.push(message);
                self.trace.steps.push(Step::Send(place));
            }
            Note::Received(from) => {
                let oldest = self.in_flight.get_mut(&(from, address)).and_then(VecDeque::pop_front);
                let place = oldest.expect("the message is in flight");
                self.now += 1;
                if was_just_born {
                    // It appears with the message that made it, and not a moment before.
                    self.trace.nodes[node].looks.iter_mut().for_each(|look| look.from = self.now);
                }
                self.trace.messages[place].received = Some(self.now);
                self.trace.steps.push(Step::Receive(place));
            }
            Note::Printed(text) => {
                self.trace.steps.push(Step::Print(self.trace.printed.len()));
                self.trace.printed.push(Printed { node, chapter, at: self.now, text });
            }
            Note::Titled(title) => self.trace.chapters.push(Chapter { number: chapter, title }),
            Note::Portrait(portrait) => self.portray(address, portrait),
        }
    }

    fn portray(&mut self, address: Address, portrait: Portrait) {
        let Portrait { name, place, status, mood, has_token, parent, ties } = portrait;
        let look = Look {
            from: self.now,
            status,
            mood,
            has_token,
            ties,
            parent: parent.map(|parent| self.node(parent)),
        };
        let index = self.node(address);
        let node = &mut self.trace.nodes[index];
        if node.looks.is_empty() {
            let count = self.namesakes.entry_ref(&name).or_default();
            *count += 1;
            node.name = if *count == 1 { name } else { format!("{name}#{count}") };
            node.place = place;
        }
        node.looks.push(look);
    }

    /// A node can be written to before it exists. It gets its name when it first acts.
    fn node(&mut self, address: Address) -> usize {
        *self.places.entry(address).or_insert_with(|| {
            let node = Node {
                name: format!("{address:?}"),
                rank: address.rank(),
                place: Place::Side,
                looks: Vec::new(),
            };
            self.trace.nodes.push(node);
            self.trace.nodes.len() - 1
        })
    }
}
