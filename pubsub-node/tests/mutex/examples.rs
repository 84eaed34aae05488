//! The worked examples of the lectures, and the corners of recovery, one message at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use pubsub_node::mutex::{
    Central, Chandy, Effects, Lamport, LeLann, Lock, Raymond, RicartAgrawala,
};
use pubsub_proto::Tagged;
use pubsub_proto::mutex::{Algorithm, NodeId, Phase, Setup, Timestamp, Timing, Tree};

use crate::network::Network;

const MANAGER: u32 = NodeId::MANAGER.0;

struct Class<L> {
    network: Network<L>,
    effects: BTreeMap<u32, Effects>,
    crashed: Option<u32>,
    entries: Vec<u32>,
    /// Sender, receiver and kind.
    delivered: Vec<(u32, u32, &'static str)>,
}

impl<L: Lock> Class<L> {
    fn new(setup: Setup, lock: fn(&Setup, NodeId) -> L) -> Self {
        let (effects, crashed, entries, delivered) = Default::default();
        let network = Network::new(&setup, lock);
        let mut class = Class { network, effects, crashed, entries, delivered };
        setup.members().for_each(|node| class.call(node.0, L::start));
        class
    }

    fn call(&mut self, node: u32, act: impl FnOnce(&mut L, &mut Effects)) {
        let out = self.effects.entry(node).or_default();
        self.network.call(node, out, act);
        self.entries.extend(out.take_entry().then_some(node));
        assert!(self.inside().len() <= 1, "{:?} are inside together", self.inside());
    }

    fn inside(&self) -> Vec<u32> {
        self.network.nodes_that_are(Phase::Inside)
    }

    fn request_at(&mut self, node: u32, time: u64) {
        self.call(node, |lock, out| {
            lock.clock().expect("it has a clock").witness(Timestamp(time - 1));
            lock.request(out);
        });
    }

    fn deliver(&mut self, from: u32, to: u32) {
        let message = self.network.take(from, to);
        if self.crashed != Some(to) {
            self.delivered.push((from, to, message.kind()));
            self.call(to, |lock, out| lock.on_message(NodeId(from), &message, out));
        }
    }

    fn settle(&mut self) {
        for _ in 0..1000 {
            let Some(&(from, to)) = self.network.channels.keys().next() else { return };
            self.deliver(from, to);
        }
        panic!("the messages do not end");
    }

    /// Lets each node leave as soon as all messages have arrived.
    fn serve_all(&mut self) {
        self.settle();
        while let [holder] = self.inside()[..] {
            self.call(holder, L::release);
            self.settle();
        }
    }

    /// Fires the timers that a node has set so far.
    fn time_out(&mut self, node: u32) {
        let timers: Vec<_> = self.effects.entry(node).or_default().timers().collect();
        for (_, timer) in timers {
            self.call(node, |lock, out| lock.on_timer(timer, out));
        }
    }

    fn count(&self, kind: &str) -> usize {
        self.delivered.iter().filter(|&&(.., delivered)| delivered == kind).count()
    }

    fn parents(&self, nodes: u32) -> Vec<u32> {
        (1..=nodes).map(|node| self.network.view(node).parent.map_or(node, |id| id.0)).collect()
    }
}

fn recovering(algorithm: Algorithm, nodes: u32) -> Setup {
    let recovery = Some(Timing { max_delay: Duration::from_secs(1) });
    Setup { recovery, ..Setup::new(algorithm, nodes) }
}

#[test]
fn the_manager_serves_three_requests_in_order_with_nine_messages() {
    let mut class = Class::new(Setup::new(Algorithm::Central, 3), Central::new);
    for node in 1..=3 {
        class.call(node, Lock::request);
        class.settle();
    }
    assert_eq!(class.network.view(MANAGER).queue, [NodeId(2), NodeId(3)]);
    class.serve_all();
    assert_eq!(class.count("denied"), 2);
    class.delivered.retain(|&(.., kind)| kind != "denied");
    let numbered_as_in_the_lecture = [
        (1, MANAGER, "request"),
        (MANAGER, 1, "reply"),
        (2, MANAGER, "request"),
        (3, MANAGER, "request"),
        (1, MANAGER, "release"),
        (MANAGER, 2, "reply"),
        (2, MANAGER, "release"),
        (MANAGER, 3, "reply"),
        (3, MANAGER, "release"),
    ];
    assert_eq!(class.delivered, numbered_as_in_the_lecture);
}

#[test]
fn a_new_manager_respects_the_holder_and_the_old_queue() {
    let mut class = Class::new(recovering(Algorithm::Central, 4), Central::new);
    for node in [2, 3, 4, 1] {
        class.call(node, Lock::request);
        class.settle();
    }
    class.crashed = Some(MANAGER);
    for _ in ["the ping", "the election"] {
        class.time_out(1);
        class.settle();
    }
    let heir = class.network.view(4);
    assert_eq!((heir.office, heir.queue), (Some("manager"), [3, 4, 1].map(NodeId).to_vec()));
    assert_eq!(class.inside(), [2]);
    class.serve_all();
    assert_eq!(class.entries, [2, 3, 4, 1]);
}

fn timestamps_8_and_10(algorithm: Algorithm) -> Class<Lamport> {
    let mut class = Class::new(Setup::new(algorithm, 3), Lamport::new);
    class.request_at(1, 10);
    class.request_at(2, 8);
    class.settle();
    for node in 1..=3 {
        assert_eq!(class.network.view(node).queue, [NodeId(2), NodeId(1)], "at node {node}");
    }
    class.serve_all();
    assert_eq!(class.entries, [2, 1]);
    class
}

#[test]
fn lamport_lets_timestamp_8_in_before_10() {
    let class = timestamps_8_and_10(Algorithm::Lamport);
    assert_eq!(["request", "reply", "release"].map(|kind| class.count(kind)), [4, 4, 4]);
}

#[test]
fn lamport_lean_omits_the_reply_of_the_later_asker() {
    let class = timestamps_8_and_10(Algorithm::LamportLean);
    assert_eq!(class.count("reply"), 3);
    assert!(!class.delivered.contains(&(1, 2, "reply")));
}

#[test]
fn ricart_agrawala_lets_timestamp_4_in_before_6_once_the_holder_has_left() {
    let mut class = Class::new(Setup::new(Algorithm::RicartAgrawala, 3), RicartAgrawala::new);
    class.call(1, Lock::request);
    class.settle();
    class.request_at(2, 6);
    class.request_at(3, 4);
    class.settle();
    let deferred = [1, 2, 3].map(|node| class.network.view(node).queue);
    assert_eq!(deferred, [vec![NodeId(3), NodeId(2)], vec![], vec![NodeId(2)]]);
    class.serve_all();
    assert_eq!((&class.entries[..], class.delivered.len()), (&[1, 3, 2][..], 3 * 4));
}

#[test]
fn ricart_agrawala_breaks_a_tie_by_id() {
    let mut class = Class::new(Setup::new(Algorithm::RicartAgrawala, 3), RicartAgrawala::new);
    [3, 1, 2].into_iter().for_each(|node| class.request_at(node, 5));
    class.serve_all();
    assert_eq!(class.entries, [1, 2, 3]);
}

#[test]
fn raymond_asks_once_for_two_children_and_turns_the_edges() {
    let setup = Setup { tree: Tree::Binary, ..Setup::new(Algorithm::Raymond, 7) };
    let mut class = Class::new(setup, Raymond::new);
    for child in [6, 7] {
        class.call(child, Lock::request);
        class.deliver(child, 3);
    }
    assert_eq!(class.network.channels[&(3, 1)].len(), 1);
    class.settle();
    assert_eq!((class.inside(), class.parents(7)), (vec![6], vec![3, 1, 6, 2, 2, 6, 3]));
    class.serve_all();
    assert_eq!((&class.entries[..], class.parents(7)), (&[6, 7][..], vec![3, 1, 7, 2, 2, 3, 7]));
    assert_eq!(["request", "token"].map(|kind| class.count(kind)), [4, 4]);
}

#[test]
fn chandy_drops_a_stale_request_and_enters_again_for_nothing() {
    let mut class = Class::new(Setup::new(Algorithm::Chandy, 3), Chandy::new);
    for node in [2, 3, 3] {
        class.call(node, Lock::request);
        class.serve_all();
    }
    // Node 3 had queued the request of node 2, which node 1 served.
    assert!(class.network.view(3).has_token);
    assert_eq!((&class.entries[..], class.delivered.len()), (&[2, 3, 3][..], 2 * 3));
}

#[test]
fn lelann_serves_in_ring_order_and_then_rests() {
    let mut class = Class::new(Setup::new(Algorithm::Lelann, 4), LeLann::new);
    for node in [4, 1, 3, 2] {
        class.call(node, Lock::request);
        class.call(node, |lock, _| lock.retire());
    }
    class.serve_all();
    assert_eq!(class.entries, [2, 3, 4, 1]);
    assert!(class.network.view(2).has_token);
}

#[test]
fn a_probe_that_trails_the_token_does_not_double_it() {
    let mut class = Class::new(recovering(Algorithm::Lelann, 3), LeLann::new);
    // The token is on its way to node 2 when the monitor probes, and stays one step ahead.
    class.time_out(3);
    for (from, to) in [(3, 1), (1, 2), (1, 2), (2, 3), (2, 3)] {
        class.deliver(from, to);
    }
    assert_eq!((class.count("probe"), class.count("token")), (3, 2));
    let on_the_way = class.network.channels.values().flatten();
    assert_eq!(on_the_way.filter(|message| message.kind() == "token").count(), 1);
    assert!((1..=3).all(|node| !class.network.view(node).has_token));
}

#[test]
fn a_probe_that_finds_no_token_makes_one() {
    let mut class = Class::new(recovering(Algorithm::Lelann, 3), LeLann::new);
    [1, 2].into_iter().for_each(|node| class.call(node, Lock::request));
    class.settle();
    class.call(2, |lock, out| {
        lock.lose_token();
        lock.release(out);
    });
    class.settle();
    assert_eq!(class.entries, [2]);
    class.time_out(3);
    class.settle();
    assert_eq!(class.entries, [2, 1]);
}

#[test]
fn a_successor_that_does_not_acknowledge_is_skipped() {
    let mut class = Class::new(recovering(Algorithm::Lelann, 3), LeLann::new);
    class.crashed = Some(2);
    class.call(3, Lock::request);
    class.settle();
    assert!(class.entries.is_empty());
    class.time_out(1);
    class.settle();
    assert_eq!(class.delivered, [(1, 3, "token"), (3, 1, "ack")]);
    assert_eq!(class.entries, [3]);
}
