use std::mem;

use pubsub_grid::{Direction, Hop};
use pubsub_proto::event::Categories;
use pubsub_proto::message::{Message, Traversal};
use pubsub_proto::{Address, Outbox, PubSub};

/// A publisher's four links. A traversal can get here before the greeting of the neighbour that it
/// must go to, and then waits for it.
#[derive(Debug, Default)]
pub(super) struct Links([Link; 4]);

#[derive(Debug)]
enum Link {
    Awaited(Vec<(Traversal, Cargo<'static>)>),
    Connected(Address),
}

impl Default for Link {
    fn default() -> Self {
        Link::Awaited(Vec::new())
    }
}

/// What a traversal carries besides its route.
#[derive(Debug)]
pub(super) enum Cargo<'a> {
    Subscribe { address: Address, categories: Categories<'a>, matches: u32 },
    Leave,
}

impl Cargo<'_> {
    fn message(&self, traversal: Traversal) -> Message<'_> {
        match *self {
            Cargo::Subscribe { address, ref categories, matches } => Message::Subscribe {
                traversal,
                address,
                categories: categories.borrowed(),
                matches,
            },
            Cargo::Leave => Message::Leave { traversal },
        }
    }

    fn kept(&self) -> Cargo<'static> {
        match *self {
            Cargo::Subscribe { address, ref categories, matches } => {
                Cargo::Subscribe { address, categories: categories.iter().collect(), matches }
            }
            Cargo::Leave => Cargo::Leave,
        }
    }
}

impl Links {
    pub(super) fn connect(
        &mut self,
        side: Direction,
        neighbour: Address,
        out: &mut Outbox<'_, PubSub>,
    ) {
        let link = mem::replace(&mut self.0[side as usize], Link::Connected(neighbour));
        let Link::Awaited(waiting) = link else { panic!("two publishers claim one cell") };
        for (traversal, cargo) in waiting {
            out.send(neighbour, &cargo.message(traversal));
        }
    }

    pub(super) fn pass_on(
        &mut self,
        hops: impl Iterator<Item = Hop>,
        traversal: &Traversal,
        cargo: &Cargo<'_>,
        out: &mut Outbox<'_, PubSub>,
    ) {
        for Hop { direction, wave } in hops {
            let traversal = Traversal { wave, ..*traversal };
            match &mut self.0[direction as usize] {
                Link::Connected(neighbour) => out.send(*neighbour, &cargo.message(traversal)),
                Link::Awaited(waiting) => waiting.push((traversal, cargo.kept())),
            }
        }
    }
}
