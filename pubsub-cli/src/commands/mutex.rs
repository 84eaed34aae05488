use anyhow::Result;
use clap::Args;
use pubsub_runtime::Status;

#[derive(Debug, Args)]
pub struct Mutex {}

impl Mutex {
    pub fn launch(&self) -> Status {
        todo!()
    }
}

#[derive(Debug, Args)]
pub struct ExploreMutex {}

impl ExploreMutex {
    pub fn run(&self) -> Result<Status> {
        todo!()
    }
}
