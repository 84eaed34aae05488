use pubsub_proto::Address;

use super::{Link, Signal};

/// The acknowledgements that a node awaits, and those that it owes.
#[derive(Debug, Default)]
pub(super) struct Receipts {
    awaited: u64,
    owed: Vec<Address>,
}

impl Receipts {
    pub(super) fn await_one(&mut self) {
        self.awaited += 1;
    }

    pub(super) fn receive(&mut self, count: u32) {
        self.awaited =
            self.awaited.checked_sub(count.into()).expect("only what was sent is acknowledged");
    }

    pub(super) fn awaited(&self) -> u64 {
        self.awaited
    }

    pub(super) fn owe(&mut self, to: Address) {
        self.owed.push(to);
    }

    /// Sends all that is owed, in one signal a node.
    pub(super) fn pay(&mut self, link: &mut dyn Link) {
        self.owed.sort_unstable();
        for same in self.owed.chunk_by(Address::eq) {
            link.send(same[0], Signal::Ack(same.len() as u32));
        }
        self.owed.clear();
    }
}
