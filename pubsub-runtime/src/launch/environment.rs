use std::env;

use super::Voice;
use crate::Status;

/// What a launcher has told this process through its environment.
#[derive(Debug)]
pub(super) struct Launched {
    pub(super) rank: u32,
    /// PMIx alone does not say.
    pub(super) size: Option<u32>,
}

fn first_number(names: &[&str]) -> Option<u32> {
    names.iter().find_map(|name| env::var(name).ok()?.parse().ok())
}

impl Launched {
    pub(super) fn from_environment() -> Option<Self> {
        Some(Launched {
            rank: first_number(&["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"])?,
            size: first_number(&["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"]),
        })
    }

    pub(super) fn is_one_of_many(&self) -> bool {
        self.rank > 0 || self.size > Some(1)
    }

    /// Ends processes that cannot talk to each other, with one message. The others exit with 0,
    /// or the launcher could kill the first before it has spoken.
    pub(super) fn refuse<V: Voice>(&self, message: &str) -> Status {
        if self.rank > 0 {
            return Status::Done;
        }
        V::show_error(message);
        Status::BadInput
    }
}
