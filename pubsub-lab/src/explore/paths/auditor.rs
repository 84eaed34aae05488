//! Sees every node of a pool at once, which no detector can, and checks each step.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::iter::successors;

use pubsub_node::pool::{Census, Crew, Master, Member, Worker, WorkerId};
use pubsub_proto::pool::Cargo;
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, Outbox, Process, Protocol, Timer};

#[derive(Debug)]
pub(super) struct Audit {
    /// By serial number, so the master comes first.
    nodes: Vec<Census>,
    expects_tree: bool,
    ended_rounds: u32,
    former_parents: Vec<Option<Address>>,
    problem: Option<String>,
    seen: BTreeSet<&'static str>,
}

impl Audit {
    pub(super) fn new(crew: Crew, expects_tree: bool) -> Self {
        let nodes = crew.size() as usize + 1;
        Audit {
            nodes: vec![Census::default(); nodes],
            expects_tree,
            ended_rounds: 0,
            former_parents: vec![None; nodes],
            problem: None,
            seen: BTreeSet::new(),
        }
    }

    /// The first thing that was wrong, and the rare things that happened.
    pub(super) fn verdict(self) -> (Option<String>, Vec<&'static str>) {
        (self.problem, self.seen.into_iter().collect())
    }

    fn workers(&self) -> impl Iterator<Item = (WorkerId, &Census)> {
        (0..).map(WorkerId).zip(&self.nodes[1..])
    }

    fn note(&mut self, address: Address, census: Census) {
        let place = address.serial() as usize;
        let before = std::mem::replace(&mut self.nodes[place], census);
        if place > 0 && census.is_active && !before.is_active && before.received > 0 {
            self.seen.insert("a worker woken again");
        }
        if let Some(parent) = census.parent
            && self.former_parents[place].replace(parent).is_some_and(|former| former != parent)
        {
            self.seen.insert("a change of parent");
        }
        if self.expects_tree && self.problem.is_none() {
            self.problem = self.flaw_in_tree();
        }
    }

    /// Called before the master's new state is noted, since it may have begun the next round.
    fn note_ended_rounds(&mut self, count: u32) {
        if std::mem::replace(&mut self.ended_rounds, count) < count && self.problem.is_none() {
            self.problem = self.work_left().map(|work| format!("the master stopped early: {work}"));
        }
        if count > 1 {
            self.seen.insert("several rounds");
        }
    }

    fn work_left(&self) -> Option<String> {
        let [sent, received] = [|node: &Census| node.sent, |node: &Census| node.received]
            .map(|count| self.nodes.iter().map(count).sum::<u64>());
        match self.workers().find(|(_, census)| census.has_work) {
            Some((id, _)) => Some(format!("{id} still had work")),
            None => (sent != received).then(|| "an item was still on its way".to_owned()),
        }
    }

    fn flaw_in_tree(&self) -> Option<String> {
        let reaches_master = |census: &Census| {
            let parent = |child: &&Census| Some(&self.nodes[child.parent?.serial() as usize]);
            let line = successors(parent(&census), parent).take(self.nodes.len());
            line.take_while(|node| node.is_active).any(|node| std::ptr::eq(node, &self.nodes[0]))
        };
        self.workers()
            .find(|(_, census)| (census.is_active || census.has_work) && !reaches_master(census))
            .map(|(id, _)| {
                format!("{id} is active, but no line of active parents leads to the master")
            })
    }
}

/// A node that can be looked into.
pub(super) trait Subject {
    fn submit(&self, address: Address, audit: &mut Audit);
}

impl<I: Cargo> Subject for Master<I> {
    fn submit(&self, address: Address, audit: &mut Audit) {
        audit.note_ended_rounds(self.ended_rounds());
        audit.note(address, self.census());
    }
}

impl<W: Worker> Subject for Member<W> {
    fn submit(&self, address: Address, audit: &mut Audit) {
        audit.note(address, self.census());
    }
}

/// A node that submits to the audit after each call.
pub(super) struct Audited<'a, N> {
    node: N,
    audit: &'a RefCell<Audit>,
}

impl<'a, N: Subject> Audited<'a, N> {
    pub(super) fn new(node: N, audit: &'a RefCell<Audit>) -> Self {
        Audited { node, audit }
    }

    fn submit(&self, address: Address) {
        self.node.submit(address, &mut self.audit.borrow_mut());
    }
}

impl<P: Protocol, N: Subject + Process<P>> Process<P> for Audited<'_, N> {
    fn on_start(&mut self, out: &mut Outbox<'_, P>) {
        self.node.on_start(out);
        self.submit(out.address());
    }

    fn on_message(&mut self, from: Address, message: &P::Message<'_>, out: &mut Outbox<'_, P>) {
        self.node.on_message(from, message, out);
        self.submit(out.address());
    }

    fn on_timer(&mut self, timer: Timer, out: &mut Outbox<'_, P>) {
        self.node.on_timer(timer, out);
        self.submit(out.address());
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, P>) {
        self.node.on_idle(out);
        self.submit(out.address());
    }

    fn portrait(&self) -> Portrait {
        self.node.portrait()
    }
}
