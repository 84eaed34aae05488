use pubsub_proto::mutex::Timestamp;

/// Lamport's logical clock. Only requests need telling apart, so only they make it tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clock(Timestamp);

impl Clock {
    /// The time to put on a message.
    pub fn now(self) -> Timestamp {
        self.0
    }

    /// Takes in the time on a message.
    pub fn witness(&mut self, time: Timestamp) {
        self.0 = self.0.max(time);
    }

    /// A time that is later than all that this node knows of.
    pub(super) fn tick(&mut self) -> Timestamp {
        self.0.0 += 1;
        self.0
    }
}
