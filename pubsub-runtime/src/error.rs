use std::io;

use pubsub_proto::Rank;
use pubsub_proto::codec::WireError;

/// How a command ended. The number is its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Status {
    /// All was done.
    Done = 0,
    /// The run failed, or a check found a difference.
    Failed = 1,
    /// The input or the options were bad.
    BadInput = 2,
}

/// Why a job did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user asked for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// Reading or writing failed on the way. The error names the file.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The reader of the output has gone, and nothing else was asked for. That is no failure.
    #[error("the output was closed")]
    OutputClosed,
    /// A rank received bytes that it cannot read.
    #[error(transparent)]
    Wire(#[from] WireError),
    /// Nothing can happen any more, and the run is not over.
    #[error("deadlock: no message is on its way, and the run is not over")]
    Deadlock,
    /// A simulated run went on past its bound.
    #[error("no end after {0} steps")]
    Endless(u64),
    /// In a simulated run, a node found one of its invariants broken.
    #[error("a node panicked: {0}")]
    Panicked(String),
    /// MPI or its launcher failed.
    #[error("{0}")]
    Mpi(String),
    /// The process of a rank died, and the run cannot do without it.
    #[error("rank {0} died before the run was over")]
    RankLost(Rank),
    /// Another rank failed.
    #[error("rank {rank}: {message}")]
    Remote {
        /// Which.
        rank: Rank,
        /// What it said.
        message: String,
        /// How the job should end.
        status: Status,
    },
}

impl Error {
    /// The exit code for this error.
    pub fn status(&self) -> Status {
        match self {
            Error::Usage(_) => Status::BadInput,
            Error::OutputClosed => Status::Done,
            Error::Remote { status, .. } => *status,
            _ => Status::Failed,
        }
    }
}
