use pubsub_proto::mutex::{LockMessage, NodeId, Phase};

use super::lock::{Effects, Lock, View, foreign};

/// No lock at all: whoever asks is inside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Unguarded(Phase);

impl Lock for Unguarded {
    fn request(&mut self, out: &mut Effects) {
        out.enter(&mut self.0);
    }

    fn release(&mut self, _out: &mut Effects) {
        self.0 = Phase::Idle;
    }

    fn on_message(&mut self, _from: NodeId, message: &LockMessage, _out: &mut Effects) {
        foreign(message)
    }

    fn view(&self) -> View {
        View { phase: self.0, ..View::default() }
    }
}
