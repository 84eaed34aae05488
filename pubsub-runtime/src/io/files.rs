use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use pubsub_coordinator::reader::with_text;
use same_file::Handle;

use super::whole_lines;
use crate::Error;

/// Where input comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// Standard input, written `-`.
    Stdin,
    /// A file.
    Path(PathBuf),
}

impl From<OsString> for Input {
    fn from(argument: OsString) -> Self {
        if argument == "-" { Input::Stdin } else { Input::Path(argument.into()) }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Stdin => f.write_str("<stdin>"),
            Input::Path(path) => path.display().fmt(f),
        }
    }
}

impl Input {
    /// Refuses a file that is missing or is a directory, without opening it.
    pub fn check(&self) -> Result<(), Error> {
        let Input::Path(path) = self else { return Ok(()) };
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Err(self.unreadable("it is a directory")),
            Ok(_) => Ok(()),
            Err(error) => Err(self.unreadable(error)),
        }
    }

    /// Opens it for reading.
    pub fn open(&self) -> Result<Stream, Error> {
        self.check()?;
        let file = match self {
            Input::Stdin => duplicate(io::stdin()),
            Input::Path(path) => File::open(path),
        };
        Ok(Stream {
            file: file.map_err(|error| self.unreadable(error))?,
            name: self.to_string(),
            limit: None,
        })
    }

    fn unreadable(&self, why: impl fmt::Display) -> Error {
        Error::Usage(format!("cannot read {self}: {why}"))
    }
}

/// A standard stream as a file, which has no lock and no line buffer.
#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// An open file whose errors name it.
#[derive(Debug)]
pub struct Stream {
    pub(crate) file: File,
    pub(crate) name: String,
    /// The bytes that may still be trusted, and what to say after them.
    pub(crate) limit: Option<(usize, &'static str)>,
}

impl Stream {
    /// Standard output.
    pub fn stdout() -> Result<Self, Error> {
        Ok(Stream { file: duplicate(io::stdout())?, name: output_name(None), limit: None })
    }

    /// Makes or empties a file, unless it is one of the `others` that the job has open.
    pub fn create<'a>(
        path: &Path,
        others: impl IntoIterator<Item = &'a Stream>,
    ) -> Result<Self, Error> {
        others.into_iter().try_for_each(|other| other.protect_from(path))?;
        let file = File::create(path).map_err(|error| unwritable(path, error))?;
        Ok(Stream { file, name: output_name(Some(path)), limit: None })
    }

    /// Refuses `output` if writing to it would destroy this file.
    pub fn protect_from(&self, output: &Path) -> Result<(), Error> {
        // Looking at a pipe would wait for its other end.
        let existing = output.is_file().then(|| Handle::from_path(output).ok()).flatten();
        if existing == Some(Handle::from_file(self.file.try_clone()?)?) {
            return Err(unwritable(
                output,
                format_args!("it is the same file as {}, which this run uses", self.name),
            ));
        }
        Ok(())
    }

    /// Lets `read` go through the text. See [`with_text`].
    pub fn with_text<T>(
        self,
        read: impl FnOnce(&mut dyn Iterator<Item = String>) -> T,
    ) -> io::Result<T> {
        with_text(self, read)
    }

    /// The whole text, decoded as an event file is.
    pub fn into_text(self) -> io::Result<String> {
        self.with_text(|chunks| chunks.collect())
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn explain(&self, verb: &str, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", self.name))
    }
}

fn unwritable(path: &Path, why: impl fmt::Display) -> Error {
    Error::Usage(format!("cannot write {}: {why}", path.display()))
}

pub(crate) fn output_name(path: Option<&Path>) -> String {
    path.map_or("standard output".to_owned(), |path| path.display().to_string())
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer).map_err(|error| self.explain("read", error))?;
        if let Some((left, refusal)) = &mut self.limit {
            *left = left.checked_sub(length).ok_or_else(|| io::Error::other(*refusal))?;
        }
        Ok(length)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.explain("write", error))
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        whole_lines::write(&self.file, bytes).map_err(|error| self.explain("write", error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What rank 0 of a job reads and writes.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// The input, if the job has one.
    pub input: Option<Input>,
    /// Where results go, if not to standard output.
    pub output: Option<PathBuf>,
}

/// [`Files`], opened.
#[derive(Debug)]
pub struct Streams {
    /// The input, if the job has one.
    pub input: Option<Stream>,
    /// Where results go.
    pub output: Stream,
}

impl Streams {
    /// Both streams.
    pub fn iter(&self) -> impl Iterator<Item = &Stream> {
        self.input.iter().chain([&self.output])
    }
}

impl Files {
    /// Opens the input, and only then makes the output.
    pub fn open(&self) -> Result<Streams, Error> {
        let input = self.input.as_ref().map(Input::open).transpose()?;
        let output = match &self.output {
            Some(path) => Stream::create(path, input.as_ref())?,
            None => Stream::stdout()?,
        };
        Ok(Streams { input, output })
    }
}
