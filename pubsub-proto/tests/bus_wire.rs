//! The ranks of a bus may be different programs, so a change of these bytes must raise the mark.

use pubsub_grid::{Coord, Wave};
use pubsub_proto::bundle::{Bundler, Item};
use pubsub_proto::bus::{Message, Wish};
use pubsub_proto::id::EventIndex;
use pubsub_proto::pool::Signal;
use pubsub_proto::{CategoryId, Rank, Tagged, codec};

#[test]
fn the_bytes_of_a_bus_are_pinned() {
    let (rank, category, mut bundler) = (Rank(3), CategoryId(9), Bundler::default());
    bundler.push(Item { index: EventIndex(0), number: 5, body: b"hi" });
    let wish = Wish { subscriber: rank, category, is_wanted: true };
    let messages = [
        Message::Traversal { wave: Wave::forward_from(Coord::new(1, 2)), wish },
        Message::Traversed,
        Message::Articles { category, bundle: bundler.bundle(), is_whole_shipment: true },
        Message::EndOfShipment,
        Message::Credit { total: 7 },
        Message::Probe { origin: rank, hops_left: 4 },
        Message::Arrived,
        Message::Released,
        Message::Signal(Signal::Ack(2)),
        Message::Signal(Signal::Leave),
        Message::Closed,
        Message::Abandoned,
    ];
    let lines = messages.map(|message| {
        let mut bytes = Vec::new();
        codec::encode(&message, &mut bytes);
        assert_eq!(codec::decode::<Message<'_>>(&bytes).unwrap(), message);
        let hex: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{}: {}", message.kind(), hex.concat())
    });
    insta::assert_snapshot!(lines.join("\n"));
}
