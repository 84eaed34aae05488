use super::Voice;
use crate::{Error, Status};

/// The voice of a program with no errors of its own: `error: …` and `note: …` on standard error.
#[derive(Debug)]
pub struct Plain;

impl Voice for Plain {
    type Error = Error;

    fn explain(error: &Error) -> (String, Status) {
        (error.to_string(), error.status())
    }

    fn show_error(message: &str) {
        eprintln!("error: {message}");
    }

    fn show_note(message: &str) {
        eprintln!("note: {message}");
    }
}
