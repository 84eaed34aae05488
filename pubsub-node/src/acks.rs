use pubsub_proto::message::{BatchNumber, Message};
use pubsub_proto::{Address, Outbox, PubSub};

/// The acknowledgements that a node owes the coordinator. They leave as one message a batch.
#[derive(Debug, Default)]
pub(crate) struct Acks {
    owed: Vec<Owed>,
}

#[derive(Debug)]
struct Owed {
    batch: BatchNumber,
    count: u32,
    wants_watermark: bool,
}

impl Acks {
    #[inline]
    pub(crate) fn owe(&mut self, batch: BatchNumber, count: u32, wants_watermark: bool) {
        match self.owed.last_mut() {
            Some(last) if last.batch == batch => {
                last.count += count;
                last.wants_watermark |= wants_watermark;
            }
            _ => self.owed.push(Owed { batch, count, wants_watermark }),
        }
    }

    pub(crate) fn send(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.owed.sort_unstable_by_key(|owed| owed.batch);
        for same in self.owed.chunk_by(|a, b| a.batch == b.batch) {
            let ack = Message::Ack {
                batch: same[0].batch,
                count: same.iter().map(|owed| owed.count).sum(),
                wants_watermark: same.iter().any(|owed| owed.wants_watermark),
            };
            out.send(Address::COORDINATOR, &ack);
        }
        self.owed.clear();
    }
}
