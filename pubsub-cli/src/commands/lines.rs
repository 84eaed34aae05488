use std::io::Write;

use anyhow::Result;
use pubsub_runtime::Status;
use pubsub_runtime::events::wording_file;
use pubsub_runtime::io::Stream;

pub fn run() -> Result<Status> {
    Stream::stdout()?.write_all(wording_file::default_text().as_bytes())?;
    Ok(Status::Done)
}
