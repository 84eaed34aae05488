//! Every way in which a line about relays, polling or fetching can be wrong.

use std::time::Duration;

use pubsub_proto::relay::{MAX_LINKS, MAX_RELAYS, Milliseconds, Pair};
use pubsub_proto::{PublisherId, RegionId, RelayId, SubscriberId};

#[derive(Debug)]
pub(crate) enum NetworkProblem {
    NotATime { word: String, longest: Duration },
    DecimalComma,
    Expected { keyword: &'static str, form: &'static str },
    InUse { what: &'static str, id: u32, since_line: u64 },
    TooMany,
    UnknownRegion(RegionId),
    UnknownRelay(RelayId),
    UnknownLink(Pair),
    LinkToItself(RelayId),
    SecondLink { ends: Pair, since_line: u64 },
    UnrelatedRegions(RegionId, RegionId),
    NotAMaster { relay: RelayId, region: RegionId, master: RelayId },
    Unlinked { relay: RelayId, from: RelayId },
    Unattached,
    RelayAfterUnattached { line: u64 },
    PublisherPushes(PublisherId),
    SubscriberPushes(SubscriberId),
    Contest,
}

impl NetworkProblem {
    /// Its cause and its fix.
    pub(crate) fn explain(self) -> (String, String) {
        match self {
            Self::NotATime { word, longest } => (
                format!("`{word}` is not a time from 0 to {} ms", Milliseconds(longest)),
                "write the milliseconds with no unit, such as `20` or `2.5`".into(),
            ),
            Self::DecimalComma => (
                "the time has a comma, which separates fields".into(),
                "write decimals with a point and nothing between thousands: `2.5`, `1000`".into(),
            ),
            Self::Expected { keyword, form } => {
                (format!("`{keyword}` is missing"), format!("write `{form}`"))
            }
            Self::InUse { what, id, since_line } => (
                format!("{what} id {id} is in use since line {since_line}"),
                format!("give this {what} another id"),
            ),
            Self::TooMany => (
                format!(
                    "a file has at most {MAX_RELAYS} regions, {MAX_RELAYS} relays and \
                     {MAX_LINKS} links"
                ),
                "declare a smaller network".into(),
            ),
            Self::UnknownRegion(id) => {
                (format!("unknown region {id}"), format!("declare it first, with `REGION {id}`"))
            }
            Self::UnknownRelay(id) => (
                format!("unknown relay {id}"),
                format!("declare it first, with `RELAY {id} IN region`"),
            ),
            Self::UnknownLink((a, b)) => (
                format!("no link joins relays {a} and {b}"),
                format!("declare it first, with `LINK {a} {b} ms`"),
            ),
            Self::LinkToItself(id) => {
                (format!("both ends are relay {id}"), "name two different relays".into())
            }
            Self::SecondLink { ends: (a, b), since_line } => (
                format!("relays {a} and {b} are linked since line {since_line}"),
                format!("a link works both ways; change it with `DELAY {a} {b} ms`"),
            ),
            Self::UnrelatedRegions(a, b) => (
                format!("neither of regions {a} and {b} is the other's parent"),
                "link each region's master to the master of its parent".into(),
            ),
            Self::NotAMaster { relay, region, master } => (
                format!("a link between regions joins their masters, and relay {relay} is not one"),
                format!("the master of region {region} is its first relay, {master}"),
            ),
            Self::Unlinked { relay, from } => (
                format!("relay {relay} has no link to the rest: no path leads to relay {from}"),
                "add a `LINK` inside its region, or between the masters of its region and the \
                 parent, before the network is used"
                    .into(),
            ),
            Self::Unattached => (
                "`AT` is missing, and this file has relays".into(),
                "end the line with `AT` and the relay that it attaches to".into(),
            ),
            Self::RelayAfterUnattached { line } => (
                format!("a file with relays needs `AT` on every join, and line {line} has none"),
                format!("declare the relays above line {line}, and add `AT relay` there"),
            ),
            Self::PublisherPushes(id) => (
                format!("publisher {id} does not pull, so its articles do not wait for `POLL`"),
                "end its `J` with `PULL`".into(),
            ),
            Self::SubscriberPushes(id) => (
                format!("subscriber {id} does not pull, so its articles do not wait for `FETCH`"),
                "end its `T` with `PULL`".into(),
            ),
            Self::Contest => (
                "`C` cannot be used with relays or `PULL`, which keep only each publisher's order"
                    .into(),
                "write a `P` for each of its articles".into(),
            ),
        }
    }
}
