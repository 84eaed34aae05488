//! Tools around the protocols: a sequential [`model`] to compare with, and event files to
//! [`generate`].

pub mod generate;
pub mod model;
