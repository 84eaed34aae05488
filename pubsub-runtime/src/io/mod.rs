//! Files, and the threads that keep them from stalling an engine.

mod files;
mod inboxes;
mod printer;
mod reader;

#[cfg(feature = "mpi")]
pub(crate) use files::output_name;
pub use files::{Files, Input, Stream, Streams};
pub use inboxes::Inboxes;
pub use printer::Printer;
pub use reader::{Reader, ReaderHandle};
