//! Tools around the protocols: a sequential [`model`] to compare with, event files to
//! [`generate`], schedules to [`explore`], views of a [`trace`], and the means to [`verify`]
//! another program's output and to hold a file to the [`assignment`].

pub mod assignment;
pub mod explore;
pub mod generate;
pub mod model;
pub mod trace;
pub mod verify;
