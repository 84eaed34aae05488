//! Reliable delivery: relays, and publishers and subscribers that pull. `docs/relays.md` tells how
//! the parts fit together.

mod event;
mod message;
mod notice;
mod parcel;
mod routing;

use std::time::Duration;

pub use self::event::{Attachment, Milliseconds, NetworkEvent};
pub use self::message::{Crossing, Delivery, Exclusive, Gateway, Mode};
pub use self::notice::{Notice, Reason, Recovery, Stranded};
pub use self::parcel::{Goods, Label, Parcel, Round, Sequence, Site, Slip, Stop};
pub use self::routing::{
    Edition, Incumbent, LinkState, Pair, Posting, RegionPlan, Route, Term, Tree, View, pair,
};

/// The most relays of one file, and the most regions.
pub const MAX_RELAYS: usize = 1024;
/// The most links of one file.
pub const MAX_LINKS: usize = 8192;
/// The longest delay of a link.
pub const MAX_DELAY: Duration = Duration::from_secs(10);
/// The longest `WAIT`.
pub const MAX_WAIT: Duration = Duration::from_secs(3600);
/// The most memory, over all nodes, of articles that are cut off or not yet polled or fetched.
pub const MAX_WAITING_BYTES: u64 = 256 << 20;
/// The beat of sweeps, echoes, keep-alives and queries.
pub const TICK: Duration = Duration::from_millis(25);
