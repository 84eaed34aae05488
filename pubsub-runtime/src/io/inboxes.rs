use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use pubsub_proto::SubscriberId;
use pubsub_proto::output::Article;

use super::whole_lines;
use crate::Error;

/// Well below the 256 that the most frugal systems allow a process.
const MAX_OPEN_FILES: usize = 64;

/// The inbox files of one rank's subscribers.
#[derive(Debug)]
pub struct Inboxes {
    directory: PathBuf,
    unwritten: HashMap<SubscriberId, Vec<u8>>,
    open: HashMap<SubscriberId, File>,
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
        Ok(Inboxes {
            directory: directory.to_owned(),
            unwritten: HashMap::new(),
            open: HashMap::new(),
        })
    }

    /// Adds a line to an inbox, in memory.
    pub fn append(&mut self, subscriber: SubscriberId, article: &Article<'_>) {
        article.write_json(self.unwritten.entry(subscriber).or_default());
    }

    /// Writes the lines of a subscriber that leaves, and closes its file.
    pub fn close(&mut self, subscriber: SubscriberId) -> io::Result<()> {
        self.unwritten
            .remove(&subscriber)
            .map_or(Ok(()), |lines| self.store(subscriber, &lines))?;
        self.open.remove(&subscriber);
        Ok(())
    }

    /// Writes all lines.
    pub fn store_all(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.unwritten)
            .into_iter()
            .try_for_each(|(subscriber, lines)| self.store(subscriber, &lines))
    }

    fn store(&mut self, subscriber: SubscriberId, lines: &[u8]) -> io::Result<()> {
        let path = || self.directory.join(format!("{subscriber}.jsonl"));
        let open = || OpenOptions::new().create(true).append(true).open(path());
        let has_room = self.open.len() < MAX_OPEN_FILES;
        let written = match self.open.entry(subscriber) {
            Entry::Occupied(file) => whole_lines::write(file.get(), lines),
            Entry::Vacant(place) if has_room => {
                open().and_then(|file| whole_lines::write(place.insert(file), lines))
            }
            Entry::Vacant(_) => open().and_then(|file| whole_lines::write(file, lines)),
        };
        written.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", path().display()))
        })
    }
}

fn refusal(directory: &Path, why: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot keep inboxes in {}: {why}", directory.display()))
}
