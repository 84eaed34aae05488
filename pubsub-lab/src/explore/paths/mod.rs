//! paths

/// The scenario.
pub type Paths = super::events::Events;
