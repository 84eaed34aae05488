//! mutex

/// The scenario.
pub type Mutex = super::events::Events;
