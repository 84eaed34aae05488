//! Where a publisher's finished bundles go.

use pubsub_proto::bundle::Bundle;
use pubsub_proto::id::EventIndex;
use pubsub_proto::message::{Message, Stamp};
use pubsub_proto::{Address, CategoryId, Group, IdList, Outbox, PubSub, PublisherId, SubscriberId};

/// A finished bundle, and whom it is for.
#[derive(Debug)]
pub(crate) struct Parcel<'a> {
    /// That of the first article.
    pub(crate) stamp: Stamp,
    pub(crate) publisher: PublisherId,
    pub(crate) category: CategoryId,
    pub(crate) bundle: Bundle<'a>,
    /// The articles' places in their batch.
    pub(crate) indices: IdList<'a, EventIndex>,
    pub(crate) audience: Members<'a>,
}

/// The subscribers of a category, who may be none.
#[derive(Debug)]
pub(crate) struct Members<'a> {
    /// Ascending.
    pub(crate) ids: IdList<'a, SubscriberId>,
    /// In the order of `ids`.
    pub(crate) addresses: &'a [Address],
    /// The same addresses, by rank.
    pub(crate) group: &'a Group,
}

/// Takes each bundle when it is finished.
pub(crate) trait Outlet {
    fn take(&mut self, parcel: Parcel<'_>);
}

/// Sends straight to the subscribers, and tells the coordinator who they were.
impl Outlet for Outbox<'_, PubSub> {
    #[inline]
    fn take(&mut self, parcel: Parcel<'_>) {
        let Parcel { stamp, publisher, category, bundle, indices, audience } = parcel;
        self.send_all(audience.group, &Message::Article { stamp, publisher, category, bundle });
        self.send(
            Address::COORDINATOR,
            &Message::Notified { batch: stamp.batch, events: indices, audience: audience.ids },
        );
    }
}
