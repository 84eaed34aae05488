use pubsub_proto::{Address, Group, IdList, SubscriberId};

use super::outlet::Members;

/// The subscribers of one category, kept sorted and ready to send to.
///
/// Changes are noted and merged in bulk, since each alone would move half of the list.
#[derive(Debug, Default)]
pub(super) struct Audience {
    ids: IdList<'static, SubscriberId>,
    /// In the order of `ids`.
    addresses: Vec<Address>,
    /// The same by rank, made when first needed.
    group: Option<Group>,
    /// An address for a subscriber that came, and none for one that went.
    changes: Vec<(SubscriberId, Option<Address>)>,
    size: u64,
}

impl Audience {
    /// Short lists may gather this many changes, so that they are not merged at every one.
    const SPARE_CHANGES: usize = 32;

    /// Adds a subscriber that is not a member.
    pub(super) fn add(&mut self, subscriber: SubscriberId, address: Address) {
        self.size += 1;
        self.note(subscriber, Some(address));
    }

    /// Removes a member.
    pub(super) fn remove(&mut self, subscriber: SubscriberId) {
        self.size -= 1;
        self.note(subscriber, None);
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    #[inline]
    pub(super) fn members(&mut self) -> Members<'_> {
        if !self.changes.is_empty() {
            self.merge();
        }
        let group = self.group.get_or_insert_with(|| self.addresses.clone().into());
        Members { ids: self.ids.borrowed(), addresses: &self.addresses, group }
    }

    fn note(&mut self, subscriber: SubscriberId, address: Option<Address>) {
        self.changes.push((subscriber, address));
        if self.changes.len() > self.ids.len() / 2 + Self::SPARE_CHANGES {
            self.merge();
        }
    }

    fn merge(&mut self) {
        // The sort is stable, so the last of an id's changes is its newest.
        self.changes.sort_by_key(|&(id, _)| id);
        let mut ids = IdList::with_capacity(self.size as usize);
        let mut addresses = Vec::with_capacity(self.size as usize);
        let mut keep = |(id, address)| {
            ids.push(id);
            addresses.push(address);
        };
        let mut old = self.ids.iter().zip(self.addresses.iter().copied()).peekable();
        for history in self.changes.chunk_by(|a, b| a.0 == b.0) {
            let (id, address) = history[history.len() - 1];
            while let Some(member) = old.next_if(|&(other, _)| other < id) {
                keep(member);
            }
            old.next_if(|&(other, _)| other == id);
            if let Some(address) = address {
                keep((id, address));
            }
        }
        old.for_each(keep);
        (self.ids, self.addresses, self.group) = (ids, addresses, None);
        self.changes.clear();
        self.changes.shrink_to(Self::SPARE_CHANGES);
    }
}
