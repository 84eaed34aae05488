//! Programs that check what they receive. They run on threads and, from `on_mpi.rs`, on MPI.

use std::time::Duration;

use pubsub_runtime::bus::{Article, Bus, CategoryId, Error, Peers, Rank};

pub const A: CategoryId = CategoryId(1);
pub const B: CategoryId = CategoryId(20);
const MIB: usize = 1 << 20;

/// Every rank may publish in `A` and `B`, and those that `subscribes` picks subscribe to both.
pub fn joined(peers: &impl Peers, subscribes: impl Fn(u16, u16) -> bool) -> (Bus, u16, u16) {
    let mut bus = Bus::join(peers, &[A, B]).unwrap();
    let (rank, ranks) = (bus.rank().0, bus.ranks().get());
    if subscribes(rank, ranks) {
        bus.subscribe(&[A, B]).unwrap();
    }
    bus.barrier().unwrap();
    (bus, rank, ranks)
}

/// Differs by publisher, by number, and along its length.
pub fn body(publisher: u16, number: u64, bytes: usize) -> Vec<u8> {
    let seed = u64::from(publisher) * 31 + number;
    let mut body = (0..251).map(|at| (seed + at) as u8).collect::<Vec<_>>().repeat(bytes / 251 + 1);
    body.truncate(bytes);
    body
}

/// Checks that each publisher's articles come once, whole and in order, and counts them.
pub struct Reader {
    pub counts: Vec<u64>,
    bytes: usize,
}

impl Reader {
    pub fn new(ranks: u16, bytes: usize) -> Self {
        Reader { counts: vec![0; ranks.into()], bytes }
    }

    pub fn read(&mut self, article: Article) -> Result<(), Error> {
        let count = &mut self.counts[article.publisher.index()];
        *count += 1;
        assert_eq!(article.number, *count, "{article:?}");
        assert!(article.body() == body(article.publisher.0, *count, self.bytes), "{article:?}");
        Ok(())
    }
}

/// The last rank stays away from the bus until every other has been told "full".
pub fn stalled(peers: &impl Peers) {
    const BYTES: usize = 10_000;
    const ARTICLES: u64 = 300;
    let mut meeting_point = Bus::join(peers, &[]).unwrap();
    let (mut bus, rank, ranks) = joined(peers, |rank, ranks| rank == ranks - 1);
    let is_publisher = rank < ranks - 1;
    let mut next = 1;
    while is_publisher && bus.try_publish(A, &body(rank, next, BYTES)) != Err(Error::Full) {
        assert!(next as usize * BYTES <= MIB + BYTES, "more than a window has left");
        next += 1;
    }
    meeting_point.barrier().unwrap();
    if is_publisher {
        (next..=ARTICLES).for_each(|number| bus.publish(A, &body(rank, number, BYTES)).unwrap());
    } else {
        std::thread::sleep(Duration::from_millis(300));
    }
    let mut reader = Reader::new(ranks, BYTES);
    bus.close(|_, article| reader.read(article)).unwrap();
    meeting_point.close(|_, _| unreachable!()).unwrap();
    let expected = if is_publisher { 0 } else { ARTICLES * u64::from(ranks - 1) };
    assert_eq!(reader.counts.iter().sum::<u64>(), expected);
}

/// Every rank sends every rank more than two windows before it takes an article.
pub fn flood(peers: &impl Peers) {
    const BYTES: usize = 1000;
    let (mut bus, rank, ranks) = joined(peers, |_, _| true);
    let articles = if ranks > 8 { 600 } else { 4000 };
    let category = |number: u64| if number.is_multiple_of(3) { A } else { B };
    let mut batch = bus.batch();
    for number in 1..articles - 100 {
        batch.publish(category(number), &body(rank, number, BYTES)).unwrap();
    }
    drop(batch);
    for number in articles - 100..=articles {
        bus.publish(category(number), &body(rank, number, BYTES)).unwrap();
    }
    let mut reader = Reader::new(ranks, BYTES);
    bus.close(|_, article| {
        assert_eq!(article.category, category(article.number));
        reader.read(article)
    })
    .unwrap();
    assert_eq!(reader.counts, vec![articles; ranks.into()]);
}

/// The first and the last rank send each other and themselves bodies of 64 MiB, at once.
pub fn large(peers: &impl Peers) {
    const BYTES: usize = 64 * MIB;
    let is_at_an_end = |rank, ranks| rank == 0 || rank == ranks - 1;
    let (mut bus, rank, ranks) = joined(peers, is_at_an_end);
    if is_at_an_end(rank, ranks) {
        (1..=2).for_each(|number| bus.publish(A, &body(rank, number, BYTES)).unwrap());
        bus.flush().unwrap();
    }
    let mut reader = Reader::new(ranks, BYTES);
    bus.close(|_, article| reader.read(article)).unwrap();
    let expected = if is_at_an_end(rank, ranks) { 4 } else { 0 };
    assert_eq!(reader.counts.iter().sum::<u64>(), expected);
}

/// All is published by the handlers of `close`: each article has two replies, round a ring.
pub fn replies(peers: &impl Peers) {
    const DEPTH: u32 = 9;
    let every: Vec<_> = (0..32).map(CategoryId).collect();
    let mut bus = Bus::join(peers, &every).unwrap();
    let (rank, ranks) = (u32::from(bus.rank().0), u32::from(bus.ranks().get()));
    let next = CategoryId((rank + 1) % ranks);
    bus.subscribe(&[CategoryId(rank)]).unwrap();
    bus.barrier().unwrap();
    bus.publish_value(next, &DEPTH).unwrap();
    let mut received = 0;
    bus.close(|bus, article| {
        received += 1;
        let left = article.value::<u32>()?.checked_sub(1);
        left.iter().chain(&left).try_for_each(|left| bus.publish_value(next, left))
    })
    .unwrap();
    assert_eq!(received, (2 << DEPTH) - 1);
}

/// The last rank drops its bus, with large articles on their way to it and from it.
pub fn dropped(peers: &impl Peers) {
    let mut meeting_point = Bus::join(peers, &[]).unwrap();
    let (mut bus, rank, ranks) = joined(peers, |rank, ranks| rank == 0 || rank == ranks - 1);
    meeting_point.barrier().unwrap();
    meeting_point.close(|_, _| unreachable!()).unwrap();
    let abandoned = Err(Error::Abandoned(Rank(ranks - 1)));
    if rank == ranks - 1 {
        bus.publish(A, &body(rank, 1, MIB / 2)).unwrap();
    } else if rank % 2 == 0 {
        let endless = (1..).try_for_each(|number| bus.publish(A, &body(rank, number, MIB / 2)));
        assert_eq!(endless, abandoned);
    } else {
        assert_eq!(bus.close(|_, _| Ok(())), abandoned);
    }
}
