//! Chandy and Lamport's snapshot. Banks on a grid pay each other, and an auditor counts all the
//! money without stopping them.

use std::fmt;

use pubsub_grid::{Coord, Grid};
use pubsub_proto::portrait::{Mood, Place, Portrait};
use pubsub_proto::{Address, Group, Outbox, Process, Protocol, Rank, RankCount, Sink, Tagged};
use pubsub_runtime::engine::Cast;
use serde::{Deserialize, Serialize};

const OPENING_BALANCE: u64 = 100;
const FIRST_PAYMENT: u64 = 16;
const AUDITOR: Address = Address::COORDINATOR;

pub struct Snapshot;

impl Protocol for Snapshot {
    type Message<'a> = Message;
    /// The money that the auditor has counted.
    type Output<'a> = u64;

    const CHAPTER: &'static str = "phase";
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Payment(u64),
    /// On its link, it parts the payments before the snapshot from those after it.
    Marker,
    Statement(u64),
}

impl Tagged for Message {
    fn kind(&self) -> &'static str {
        match self {
            Message::Payment(_) => "payment",
            Message::Marker => "marker",
            Message::Statement(_) => "statement",
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Message::Payment(coins) | Message::Statement(coins) => write!(f, "coins={coins}"),
            Message::Marker => Ok(()),
        }
    }
}

struct Bank {
    cell: Coord,
    neighbours: Group,
    is_forgetful: bool,
    balance: u64,
    /// From the first marker on: the balance then, and what has come over `open_links` since.
    recorded: Option<u64>,
    /// The neighbours whose marker is still to come.
    open_links: Vec<Address>,
}

impl Bank {
    fn pay(&mut self, to: Address, coins: u64, out: &mut Outbox<'_, Snapshot>) {
        if coins > 0 {
            self.balance -= coins;
            out.send(to, &Message::Payment(coins));
        }
    }
}

impl Process<Snapshot> for Bank {
    fn on_start(&mut self, out: &mut Outbox<'_, Snapshot>) {
        for &neighbour in self.neighbours.clone().iter() {
            self.pay(neighbour, FIRST_PAYMENT, out);
        }
    }

    fn on_message(&mut self, from: Address, message: &Message, out: &mut Outbox<'_, Snapshot>) {
        match *message {
            Message::Payment(coins) => {
                self.balance += coins;
                if self.open_links.contains(&from) && !self.is_forgetful {
                    self.recorded = self.recorded.map(|recorded| recorded + coins);
                }
                self.pay(from, coins / 2, out);
            }
            Message::Marker => {
                if self.recorded.is_none() {
                    self.recorded = Some(self.balance);
                    self.open_links = self.neighbours.to_vec();
                    out.send_all(&self.neighbours, &Message::Marker);
                }
                self.open_links.retain(|&neighbour| neighbour != from);
                if let Some(coins) = self.recorded.filter(|_| self.open_links.is_empty()) {
                    out.send(AUDITOR, &Message::Statement(coins));
                }
            }
            Message::Statement(_) => unreachable!("statements go to the auditor"),
        }
    }

    fn portrait(&self) -> Portrait {
        let recorded = self.recorded.map(|coins| format!("; recorded {coins}"));
        Portrait {
            name: format!("bank {}", self.cell),
            place: Place::Cell(self.cell),
            status: format!("balance {}{}", self.balance, recorded.unwrap_or_default()),
            mood: if self.open_links.is_empty() { Mood::Calm } else { Mood::Waiting },
            ..Portrait::default()
        }
    }
}

struct Auditor {
    first_bank: Address,
    statements_due: u32,
    counted: u64,
}

impl Process<Snapshot> for Auditor {
    fn on_start(&mut self, out: &mut Outbox<'_, Snapshot>) {
        out.begin_chapter(0, &"the banks pay each other");
        out.begin_chapter(1, &"the snapshot");
        out.send(self.first_bank, &Message::Marker);
    }

    fn on_message(&mut self, _: Address, message: &Message, out: &mut Outbox<'_, Snapshot>) {
        let Message::Statement(coins) = message else { unreachable!("banks send it statements") };
        self.counted += coins;
        self.statements_due -= 1;
        if self.statements_due == 0 {
            out.emit(&self.counted);
            out.finish();
        }
    }

    fn portrait(&self) -> Portrait {
        let status = format!("counted {}", self.counted);
        Portrait { name: "auditor".to_owned(), place: Place::Hub, status, ..Portrait::default() }
    }
}

/// What is run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Economy {
    pub banks: u32,
    /// A planted mistake: banks record their balance, but no payment that is on its way.
    pub is_forgetful: bool,
}

impl Economy {
    pub fn money(self) -> u64 {
        u64::from(self.banks) * OPENING_BALANCE
    }

    /// The nodes of those of the `ranks` that this process `hosts`.
    pub fn cast<'a>(self, ranks: RankCount, hosts: impl Fn(Rank) -> bool) -> Cast<'a, Snapshot> {
        let grid = Grid::square_for(self.banks).expect("there is a bank");
        let address = |cell| {
            let serial = 1 + grid.index(cell).expect("the cell is occupied");
            Address::new(Rank((serial % u32::from(ranks.get())) as u16), serial.into())
        };
        let mut cast = Cast::default();
        if hosts(AUDITOR.rank()) {
            let first_bank = address(Coord::ORIGIN);
            cast.add(AUDITOR, Auditor { first_bank, statements_due: self.banks, counted: 0 });
        }
        for cell in grid.cells().filter(|&cell| hosts(address(cell).rank())) {
            let bank = Bank {
                cell,
                neighbours: grid.neighbours(cell).map(|(_, other)| address(other)).collect(),
                is_forgetful: self.is_forgetful,
                balance: OPENING_BALANCE,
                recorded: None,
                open_links: Vec::new(),
            };
            cast.add(address(cell), bank);
        }
        cast
    }
}

/// Keeps what the auditor has counted.
#[derive(Default)]
pub struct Count(pub u64);

impl Sink<Snapshot> for Count {
    fn emit(&mut self, coins: &u64) {
        self.0 = *coins;
    }

    fn caption(&self, coins: &u64) -> Option<String> {
        Some(format!("{coins} coins"))
    }
}
