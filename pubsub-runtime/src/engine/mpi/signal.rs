//! What the engines of different ranks tell each other, apart from their nodes' frames.

use pubsub_proto::codec::{self, WireError};
use pubsub_proto::{Rank, frame};
use serde::{Deserialize, Serialize};

use super::board::Whereabouts;
use crate::engine::Report;
use crate::{Error, Status};

const MARK: [u8; 4] = [b'P', b'S', b'S', frame::MARK[3]];

/// In the order of a job's life. All between `Hello` and `NoMoreRuns` repeats for each run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Signal {
    /// To rank 0.
    Here { process_id: u32 },
    /// From rank 0.
    Hello(Option<Whereabouts>),
    /// To rank 0.
    Ready { has_bell: bool },
    /// To rank 0, in the place of `Ready`.
    Leaving(Option<Failure>),
    /// From rank 0, when all are ready.
    Go { is_one_host: bool },
    /// From rank 0.
    Stop,
    /// To rank 0, after `Stop` or a failure, with the number of frames sent to each rank.
    Done { outcome: Result<Report, Failure>, sent: Vec<(Rank, u64)> },
    /// From rank 0. MPI forbids leaving a message unreceived, so it says how many each rank sent.
    Drain { frames: Vec<(Rank, u64)> },
    /// From rank 0, in the place of `Go`.
    NoMoreRuns,
}

/// An error on its way to rank 0, which alone reports errors.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) status: Status,
}

impl Failure {
    pub(super) fn on(self, rank: Rank) -> Error {
        Error::Remote { rank, message: self.message, status: self.status }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure { message: error.to_string(), status: error.status() }
    }
}

impl Signal {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = MARK.to_vec();
        codec::encode(self, &mut bytes);
        bytes
    }

    /// `None` if the bytes are a frame.
    pub(super) fn decode(bytes: &[u8]) -> Result<Option<Signal>, WireError> {
        bytes.strip_prefix(&MARK).map(codec::decode).transpose()
    }
}
