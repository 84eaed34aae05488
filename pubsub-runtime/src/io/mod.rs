//! Files, and the threads that keep them from stalling an engine.

mod files;
mod gauge;
mod inboxes;
mod printer;
mod reader;
pub(crate) mod whole_lines;

#[cfg(feature = "mpi")]
pub(crate) use files::output_name;
pub use files::{Files, Input, Stream, Streams};
pub use gauge::Gauge;
pub use inboxes::Inboxes;
pub use printer::Printer;
pub use reader::{Reader, ReaderHandle};
