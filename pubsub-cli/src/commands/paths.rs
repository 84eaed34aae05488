use anyhow::Result;
use clap::Args;
use pubsub_runtime::Status;

#[derive(Debug, Args)]
pub struct Paths {}

impl Paths {
    pub fn launch(&self) -> Status {
        todo!()
    }
}

#[derive(Debug, Args)]
pub struct ExplorePaths {}

impl ExplorePaths {
    pub fn run(&self) -> Result<Status> {
        todo!()
    }
}
