//! An assignment of its own: every process has a number, and all must learn the sum, by messages
//! between neighbours on a torus. Threads play the processes.
//!
//! `cargo run --example all_reduce -- 4 3` compares three ways on 4 columns and 3 rows.

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use pubsub_grid::{Coord, Direction, Topology, Torus};

const MAX_THREADS: u32 = 1024;

/// One process. It has channels to its neighbours and to nobody else.
#[derive(Default)]
struct Process {
    cell: Coord,
    outgoing: HashMap<Coord, Sender<u64>>,
    incoming: HashMap<Coord, Receiver<u64>>,
    sent: u64,
}

impl Process {
    fn send(&mut self, to: Coord, number: u64) {
        self.sent += 1;
        self.outgoing[&to].send(number).expect("the neighbour listens");
    }

    fn receive(&self, from: Coord) -> u64 {
        self.incoming[&from].recv().expect("the neighbour sends")
    }

    /// Sums over a cycle of `length` processes, each of which passes on what it last received.
    fn circulate(&mut self, mine: u64, length: u32, before: Coord, after: Coord) -> u64 {
        let (mut sum, mut latest) = (mine, mine);
        for _ in 1..length {
            self.send(after, latest);
            latest = self.receive(before);
            sum += latest;
        }
        sum
    }
}

type Method = fn(Torus, &mut Process, u64) -> u64;

fn round_the_ring(torus: Torus, me: &mut Process, mine: u64) -> u64 {
    let [before, after] = [torus.ring().before(me.cell), torus.ring().after(me.cell)];
    me.circulate(mine, torus.grid().capacity(), before.unwrap(), after.unwrap())
}

fn rows_then_columns(torus: Torus, me: &mut Process, mine: u64) -> u64 {
    let [left, right, down, up] = Direction::ALL.map(|way| torus.neighbour(me.cell, way).unwrap());
    let of_my_row = me.circulate(mine, torus.grid().width(), left, right);
    me.circulate(of_my_row, torus.grid().height(), down, up)
}

fn up_and_down_a_tree(torus: Torus, me: &mut Process, mine: u64) -> u64 {
    let tree = torus.broadcast_tree(Coord::ORIGIN).unwrap();
    let mut sum = mine + tree.children(me.cell).map(|child| me.receive(child)).sum::<u64>();
    if let Some(parent) = tree.parent(me.cell) {
        me.send(parent, sum);
        sum = me.receive(parent);
    }
    tree.children(me.cell).for_each(|child| me.send(child, sum));
    sum
}

/// Runs `method` with the number `rank + 1` at each process. Gives the sum and the messages sent.
fn run(torus: Torus, method: Method) -> (u64, u64) {
    let grid = torus.grid();
    let mut processes: Vec<_> =
        grid.cells().map(|cell| Process { cell, ..Process::default() }).collect();
    let rank = |cell| grid.index(cell).unwrap() as usize;
    for from in grid.cells() {
        for to in Direction::ALL.into_iter().filter_map(|way| torus.neighbour(from, way)) {
            let (sender, receiver) = channel();
            processes[rank(from)].outgoing.insert(to, sender);
            processes[rank(to)].incoming.insert(from, receiver);
        }
    }
    let sums: Vec<_> = thread::scope(|scope| {
        let start = |(me, mine)| scope.spawn(move || method(torus, me, mine));
        let threads: Vec<_> = processes.iter_mut().zip(1..).map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(sums.iter().all(|&sum| sum == sums[0]), "the processes disagree: {sums:?}");
    (sums[0], processes.iter().map(|process| process.sent).sum())
}

fn torus_from_arguments() -> Option<Torus> {
    let side = |place| std::env::args().nth(place)?.parse().ok();
    Torus::new(side(1)?, side(2)?).ok().filter(|torus| torus.grid().capacity() <= MAX_THREADS)
}

fn main() -> ExitCode {
    let Some(torus) = torus_from_arguments() else {
        eprintln!("usage: all_reduce WIDTH HEIGHT, for 1 to {MAX_THREADS} processes");
        return ExitCode::from(2);
    };
    println!("{}", torus.grid().picture(|cell| torus.grid().index(cell).unwrap() + 1));
    let methods: [(&str, Method); 3] = [
        ("round the ring", round_the_ring),
        ("rows, then columns", rows_then_columns),
        ("up and down a tree", up_and_down_a_tree),
    ];
    for (name, method) in methods {
        let (sum, messages) = run(torus, method);
        println!("{name}: all have {sum}, after {messages} messages");
    }
    ExitCode::SUCCESS
}
