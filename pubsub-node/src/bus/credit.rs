//! Credit: how far a publisher may be ahead of each subscriber.
//!
//! Both sides keep totals since the join, in bytes. A publisher may go on while it is less than a
//! window ahead, so an article of any size gets through.

use pubsub_proto::Rank;
use pubsub_proto::bundle::Bundle;

/// What a bundle counts for. The fixed part bounds the number of messages that MPI must hold.
pub(super) fn cost(bundle: Bundle<'_>) -> u64 {
    1024 + bundle.bytes().len() as u64
}

/// The publisher's side.
#[derive(Debug)]
pub(super) struct Debts {
    window: u64,
    /// By subscriber.
    debts: Vec<Debt>,
    /// How many have reached the window.
    full: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Debt {
    sent: u64,
    credited: u64,
}

impl Debts {
    pub(super) fn new(ranks: u16, window: u64) -> Self {
        Debts { window, debts: vec![Debt::default(); ranks.into()], full: 0 }
    }

    #[inline]
    pub(super) fn is_any_full(&self) -> bool {
        self.full > 0
    }

    pub(super) fn is_full(&self, subscriber: Rank) -> bool {
        let Debt { sent, credited } = self.debts[subscriber.index()];
        sent - credited >= self.window
    }

    pub(super) fn charge(&mut self, subscriber: Rank, cost: u64) {
        self.change(subscriber, |debt| debt.sent += cost);
    }

    pub(super) fn credit(&mut self, subscriber: Rank, total: u64) {
        self.change(subscriber, |debt| debt.credited = total);
    }

    fn change(&mut self, subscriber: Rank, change: impl FnOnce(&mut Debt)) {
        self.full -= usize::from(self.is_full(subscriber));
        change(&mut self.debts[subscriber.index()]);
        self.full += usize::from(self.is_full(subscriber));
    }
}

/// The subscriber's side. Its methods give the total to tell a publisher, when one is due.
#[derive(Debug)]
pub(super) struct Accounts {
    window: u64,
    /// By publisher.
    accounts: Vec<Account>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Account {
    arrived: u64,
    taken: u64,
    /// Above `taken` after a loan.
    credited: u64,
}

impl Accounts {
    pub(super) fn new(ranks: u16, window: u64) -> Self {
        Accounts { window, accounts: vec![Account::default(); ranks.into()] }
    }

    pub(super) fn arrive(&mut self, publisher: Rank, cost: u64) {
        self.accounts[publisher.index()].arrived += cost;
    }

    /// The user has begun on a shipment. Credit goes back half a window at a time.
    pub(super) fn take(&mut self, publisher: Rank, cost: u64) -> Option<u64> {
        let account = &mut self.accounts[publisher.index()];
        account.taken += cost;
        (account.taken > account.credited + self.window / 2).then(|| {
            account.credited = account.taken;
            account.credited
        })
    }

    /// Credits what has not been taken yet, if the publisher cannot go on otherwise.
    pub(super) fn lend(&mut self, publisher: Rank) -> Option<u64> {
        let account = &mut self.accounts[publisher.index()];
        (account.arrived - account.credited >= self.window).then(|| {
            account.credited = account.arrived;
            account.credited
        })
    }
}
