//! The bytes that cross between ranks.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pubsub_grid::{Coord, Direction, Wave};
use pubsub_proto::bundle::{Bundler, Item};
use pubsub_proto::codec::{self, WireError};
use pubsub_proto::event::DEFAULT_GRID;
use pubsub_proto::frame::{MARK, Post, read_letters};
use pubsub_proto::id::EventIndex;
use pubsub_proto::message::{
    BatchNumber, Message, PublisherJoin, Stamp, Subscription, Traversal, Traversals,
};
use pubsub_proto::output::{Detail, PublishedIn, PublisherCounts, ReceivedIn, SubscriberCounts};
use pubsub_proto::process::Chapter;
use pubsub_proto::relay::{
    Crossing, Delivery, Gateway, Goods, Label, Mode, Parcel, Sequence, Site, Slip, Stop, Term,
};
use pubsub_proto::{
    Address, CategoryId, PublisherId, Rank, RegionId, RelayId, SubscriberId, Tagged,
};

const FROM: (Address, Chapter) = (Address::new(Rank(1), 2), Chapter(3));

fn with_one_of_each_kind<T>(take: impl FnOnce(&[Message<'_>]) -> T) -> T {
    let (batch, after) = (BatchNumber(1), Traversals(3));
    let stamp = Stamp { batch, index: EventIndex(2), leading: true };
    let (publisher, subscriber, category) = (PublisherId(7), SubscriberId(8), CategoryId(9));
    let (address, cell, detail) = (Address::new(Rank(4), 5), Coord::new(1, 0), Detail::FULL);
    let categories = || [category].into_iter().collect();
    let traversal = Traversal {
        stamp,
        after,
        finished: after,
        publishers: 6,
        wave: Wave::forward_from(cell),
        subscriber,
    };
    let mut bundler = Bundler::default();
    bundler.push(Item { index: stamp.index, number: 1, body: b"hi" });
    let site = Site { region: RegionId(1), relay: RelayId(10) };
    let mode = Mode { gateway: Some(Gateway { site, address }), pulls: true };
    let goods = Some(Goods { publisher, category, count: 1, exclusive_line: Some(6) });
    let slip = Slip::Bundle { place: Sequence(3), closes: true };
    let parcel = Parcel {
        label: Label { sender: address, site, goods, trail: vec![site.relay] },
        stops: vec![Stop { node: address, site, slip }].into(),
        bundle: b"hi",
    };
    let crossing = Crossing::Parcel { id: 1, parcel };
    let join = PublisherJoin {
        stamp,
        after,
        id: publisher,
        grid: DEFAULT_GRID,
        cell,
        categories: categories(),
        neighbours: vec![(Direction::Left, address)],
        standing: vec![Subscription { subscriber, address, topics: 1 }],
        detail,
        mode,
    };
    let published = vec![PublishedIn { category, subscribers: 1, published: 2 }];
    let received = vec![ReceivedIn { category, received: 2 }];
    take(&[
        Message::JoinPublisher(Box::new(join)),
        Message::Greet { side: Direction::Up },
        Message::Welcome,
        Message::Adopted { stamp, publisher },
        Message::JoinSubscriber { stamp, id: subscriber, detail, mode },
        Message::Subscribe { traversal, address, categories: categories(), matches: 1 },
        Message::Registered { stamp, publisher, position: 1 },
        Message::Matches { stamp, matches: 1 },
        Message::Subscribed {
            stamp,
            publishers: vec![(publisher, Rank(1))],
            wants_watermark: false,
        },
        Message::Publish { stamp, after, category, body: b"hi" },
        Message::Article { stamp, publisher, category, bundle: bundler.bundle() },
        Message::Notified {
            batch,
            events: bundler.indices(),
            audience: [subscriber].into_iter().collect(),
        },
        Message::Leave { traversal },
        Message::Dismiss { stamp },
        Message::Left { stamp, received: 2 },
        Message::Count { stamp, after },
        Message::PublisherCounts {
            stamp,
            counts: PublisherCounts {
                publisher,
                subscribers: 1,
                published: 2,
                categories: published,
            },
        },
        Message::SubscriberCounts {
            stamp,
            counts: SubscriberCounts {
                subscriber,
                publishers: 1,
                received: 2,
                categories: received,
            },
        },
        Message::Ack { batch, count: 2, wants_watermark: true },
        Message::Watermark { batch },
        Delivery::Link { relay: site.relay, term: Term(2), crossing }.into(),
    ])
}

fn encoded(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    codec::encode(value, &mut bytes);
    bytes
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn frame_of(messages: &[Message<'_>]) -> Vec<u8> {
    let mut post = Post::new(1);
    messages.iter().for_each(|message| post.send(FROM, Address::COORDINATOR, message));
    post.take(Vec::new).unwrap().1
}

/// How many messages the frame holds.
fn read(frame: &[u8]) -> Result<usize, WireError> {
    let mut count = 0;
    read_letters(frame, |_, payload| {
        codec::with_decoded(payload, |message: &Message<'_>| {
            count += usize::from(!format!("{} {message}", message.kind()).is_empty());
            Ok(())
        })
    })?;
    Ok(count)
}

/// A change here needs a new version in `frame::MARK`.
#[test]
fn the_wire_bytes_are_pinned() {
    let lines = with_one_of_each_kind(|messages| {
        let lines = messages
            .iter()
            .map(|message| format!("{}: {}\n", message.kind(), hex(&encoded(message))));
        lines.collect::<String>() + "a frame of two: " + &hex(&frame_of(&messages[1..3]))
    });
    insta::assert_snapshot!(lines);
}

#[test]
fn every_message_comes_back_as_it_was() {
    with_one_of_each_kind(|messages| {
        for message in messages {
            assert_eq!(&codec::decode::<Message<'_>>(&encoded(message)).unwrap(), message);
        }
    });
}

#[test]
fn a_frame_cut_inside_a_letter_is_an_error() {
    with_one_of_each_kind(|messages| {
        let frame = frame_of(messages);
        let letter_ends: Vec<_> =
            (1..=messages.len()).map(|count| frame_of(&messages[..count]).len()).collect();
        for length in MARK.len() + 1..=frame.len() {
            let whole_letters = letter_ends.binary_search(&length).ok().map(|place| place + 1);
            assert_eq!(read(&frame[..length]).ok(), whole_letters, "cut at {length}");
        }
    });
}

#[test]
fn a_foreign_frame_is_named_as_such() {
    for frame in [&b""[..], b"PS", b"GET / HTTP/1.1", b"PSF\xff"] {
        assert!(matches!(read(frame), Err(WireError::Foreign)));
    }
}

#[test]
fn a_huge_length_is_an_error_and_no_allocation() {
    let huge = encoded(&(1u64 << 40));
    assert!(codec::decode::<String>(&huge).is_err());
    assert!(codec::decode::<Vec<u64>>(&huge).is_err());
    assert!(codec::decode::<&[u8]>(&huge).is_err());
}

#[test]
fn bytes_after_a_message_are_an_error() {
    assert!(codec::decode::<u8>(&[1, 2]).is_err());
}

#[test]
fn a_message_for_many_nodes_crosses_to_each_rank_once() {
    let receivers = [(2, 1), (1, 2), (2, 3), (1, 4), (2, 5)]
        .map(|(rank, serial)| Address::new(Rank(rank), serial));
    let mut post = Post::new(3);
    post.send_all(FROM, &receivers.into_iter().collect(), &"a body");
    let mut letters = Vec::new();
    while let Some((rank, frame)) = post.take(Vec::new) {
        let letter = |route: pubsub_proto::frame::Route<'_>, payload| {
            assert_eq!(codec::decode::<&str>(payload)?, "a body");
            letters.push((rank.0, route.receivers().map(Address::serial).collect::<Vec<_>>()));
            Ok(())
        };
        read_letters(&frame, letter).unwrap();
    }
    letters.sort();
    assert_eq!(letters, [(1, vec![2, 4]), (2, vec![1, 3, 5])]);
}

#[test]
fn much_for_one_rank_leaves_in_order_in_frames_of_bounded_size() {
    let receivers = [1, 2].map(|rank| Address::new(Rank(rank), 1));
    let (mut post, both) = (Post::new(3), receivers.into_iter().collect());
    // Odd numbers are for rank 2 alone, so the two lanes fill at different times.
    for number in 0..100_000_u64 {
        match number % 2 {
            0 => post.send_all(FROM, &both, &number),
            _ => post.send(FROM, receivers[1], &number),
        }
    }
    let mut numbers = [(); 3].map(|()| Vec::new());
    while let Some((rank, frame)) = post.take(Vec::new) {
        assert!(frame.len() <= 128 << 10);
        let read = read_letters(&frame, |route, payload| {
            assert!(route.from == FROM.0 && route.receivers().eq([Address::new(rank, 1)]));
            codec::decode::<u64>(payload).map(|number| numbers[rank.index()].push(number))
        });
        read.unwrap();
    }
    assert!(numbers == [vec![], (0..100_000).step_by(2).collect(), (0..100_000).collect()]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn a_damaged_frame_never_panics(damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let (mut frame, count) = with_one_of_each_kind(|messages| (frame_of(messages), messages.len()));
        for (place, byte) in damage {
            let place = place.index(frame.len());
            frame[place] = byte;
        }
        prop_assert!(read(&frame).unwrap_or(0) <= count);
    }
}
