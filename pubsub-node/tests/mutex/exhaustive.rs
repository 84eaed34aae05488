//! Every order in which three nodes can ask, leave and receive.

use std::hash::Hash;

use pubsub_node::mutex::{
    Central, Chandy, Effects, Lamport, LeLann, Lock, Raymond, RicartAgrawala, Unguarded,
};
use pubsub_proto::mutex::{Algorithm, NodeId, Phase, Setup, Timestamp, Tree};
use stateright::{Checker, Model, Property};

use crate::network::Network;

trait Checkable: Lock + Clone + Eq + Hash + Send + Sync + 'static {}

impl<L: Lock + Clone + Eq + Hash + Send + Sync + 'static> Checkable for L {}

struct Three<L> {
    setup: Setup,
    lock: fn(&Setup, NodeId) -> L,
    entries: [u8; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct State<L> {
    network: Network<L>,
    requests_left: [u8; 3],
    last_served: Option<(Timestamp, u32)>,
    is_out_of_order: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Request(u32),
    Release(u32),
    Deliver(u32, u32),
}

impl<L: Checkable> State<L> {
    fn call(&mut self, node: u32, act: impl FnOnce(&mut L, &mut Effects)) {
        let mut out = Effects::default();
        self.network.call(node, &mut out, act);
        if out.take_entry() {
            let served = self.network.view(node).timestamp.map(|time| (time, node));
            self.is_out_of_order |= served < self.last_served;
            self.last_served = served;
        }
    }

    fn count(&self, phase: Phase) -> usize {
        self.network.nodes_that_are(phase).len()
    }

    fn is_at_rest(&self) -> bool {
        self.network.channels.is_empty() && self.count(Phase::Inside) == 0
    }
}

impl<L: Checkable> Model for Three<L> {
    type State = State<L>;
    type Action = Action;

    fn init_states(&self) -> Vec<State<L>> {
        let mut state = State {
            network: Network::new(&self.setup, self.lock),
            requests_left: self.entries,
            last_served: None,
            is_out_of_order: false,
        };
        self.setup.members().for_each(|node| state.call(node.0, L::start));
        vec![state]
    }

    fn actions(&self, state: &State<L>, actions: &mut Vec<Action>) {
        for (node, left) in (1..).zip(state.requests_left) {
            match state.network.view(node).phase {
                Phase::Idle if left > 0 => actions.push(Action::Request(node)),
                Phase::Inside => actions.push(Action::Release(node)),
                _ => {}
            }
        }
        actions.extend(state.network.channels.keys().map(|&(from, to)| Action::Deliver(from, to)));
    }

    fn next_state(&self, state: &State<L>, action: Action) -> Option<State<L>> {
        let mut state = state.clone();
        match action {
            Action::Request(node) => {
                state.requests_left[node as usize - 1] -= 1;
                state.call(node, L::request);
                if state.requests_left[node as usize - 1] == 0 {
                    state.call(node, |lock, _| lock.retire());
                }
            }
            Action::Release(node) => state.call(node, L::release),
            Action::Deliver(from, to) => {
                let message = state.network.take(from, to);
                state.call(to, |lock, out| lock.on_message(NodeId(from), &message, out));
            }
        }
        Some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always("never two inside", |_, state: &State<L>| {
                state.count(Phase::Inside) <= 1
            }),
            Property::always("nobody is left waiting", |_, state: &State<L>| {
                !state.is_at_rest() || state.count(Phase::Waiting) == 0
            }),
            Property::always("timestamp order", |_, state: &State<L>| !state.is_out_of_order),
            Property::sometimes("two wait for a third", |_, state: &State<L>| {
                (state.count(Phase::Waiting), state.count(Phase::Inside)) == (2, 1)
            }),
            Property::sometimes("all are served, and it rests", |_, state: &State<L>| {
                state.requests_left == [0; 3] && state.is_at_rest()
            }),
        ]
    }
}

fn check<L: Checkable>(setup: Setup, lock: fn(&Setup, NodeId) -> L, entries: [u8; 3]) {
    let checker = Three { setup, lock, entries }.checker().spawn_dfs().join();
    checker.assert_properties();
    println!("{} {entries:?}: {} states", setup.algorithm, checker.unique_state_count());
}

fn three(algorithm: Algorithm) -> Setup {
    Setup::new(algorithm, 3)
}

#[test]
fn central() {
    check(three(Algorithm::Central), Central::new, [2; 3]);
    check(Setup { manager: NodeId::FIRST, ..three(Algorithm::Central) }, Central::new, [2; 3]);
}

#[test]
fn lamport() {
    check(three(Algorithm::Lamport), Lamport::new, [2, 2, 1]);
}

#[test]
fn lamport_lean() {
    check(three(Algorithm::LamportLean), Lamport::new, [2, 2, 1]);
}

#[test]
fn ricart_agrawala() {
    check(three(Algorithm::RicartAgrawala), RicartAgrawala::new, [2; 3]);
}

#[test]
fn lelann() {
    check(three(Algorithm::Lelann), LeLann::new, [2; 3]);
}

#[test]
fn chandy() {
    check(three(Algorithm::Chandy), Chandy::new, [2; 3]);
}

#[test]
fn raymond() {
    for tree in [Tree::Line, Tree::Star] {
        check(Setup { tree, ..three(Algorithm::Raymond) }, Raymond::new, [2; 3]);
    }
}

#[test]
fn the_checker_catches_no_lock() {
    let lock = |_: &Setup, _| Unguarded::default();
    let model = Three { setup: three(Algorithm::None), lock, entries: [1; 3] };
    model.checker().spawn_bfs().join().assert_any_discovery("never two inside");
}
