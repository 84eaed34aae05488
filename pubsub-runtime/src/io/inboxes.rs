use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use pubsub_proto::SubscriberId;
use pubsub_proto::output::Article;

use crate::Error;

/// The inbox files of one rank's subscribers. It has at most one file open at a time.
#[derive(Debug)]
pub struct Inboxes {
    directory: PathBuf,
    unwritten: HashMap<SubscriberId, Vec<u8>>,
}

impl Inboxes {
    /// Refuses a directory that has files, whose lines would be mixed with this run's.
    pub fn check(directory: &Path) -> Result<(), Error> {
        match fs::read_dir(directory).map(|mut entries| entries.next()) {
            Ok(None) => Ok(()),
            Ok(Some(_)) => {
                Err(refusal(directory, "it has files; empty it, or name a new directory"))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(refusal(directory, error)),
        }
    }

    /// Makes the directory if need be.
    pub fn create(directory: &Path) -> Result<Self, Error> {
        Self::check(directory)?;
        fs::create_dir_all(directory).map_err(|error| refusal(directory, error))?;
        Ok(Inboxes { directory: directory.to_owned(), unwritten: HashMap::new() })
    }

    /// Adds a line to an inbox, in memory.
    pub fn append(&mut self, subscriber: SubscriberId, article: &Article<'_>) {
        article.write_json(self.unwritten.entry(subscriber).or_default());
    }

    /// Writes one subscriber's lines.
    pub fn store(&mut self, subscriber: SubscriberId) -> io::Result<()> {
        self.unwritten
            .remove(&subscriber)
            .map_or(Ok(()), |lines| write(&self.directory, subscriber, &lines))
    }

    /// Writes all lines.
    pub fn store_all(&mut self) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        let mut inboxes = std::mem::take(&mut self.unwritten).into_iter();
        inboxes.try_for_each(|(subscriber, lines)| write(&self.directory, subscriber, &lines))
    }
}

fn write(directory: &Path, subscriber: SubscriberId, lines: &[u8]) -> io::Result<()> {
    let path = directory.join(format!("{subscriber}.jsonl"));
    let written = OpenOptions::new()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| file.write_all(lines));
    written.map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
    })
}

fn refusal(directory: &Path, why: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot keep inboxes in {}: {why}", directory.display()))
}
