//! Runs the trials that its arguments name, under mpirun. The end-to-end tests start it.

mod trials;

use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use pubsub_runtime::bus::{Bus, Error};

use self::trials::{A, Reader, body, joined};

/// The user's own messages, with the bus's tag and from any source, between the bus's.
fn alongside(world: &SimpleCommunicator) {
    const STEPS: u64 = 20;
    let (mut bus, rank, ranks) = joined(world, |_, _| true);
    let mut reader = Reader::new(ranks, 100);
    let next = world.process_at_rank((world.rank() + 1) % world.size());
    for step in 1..=STEPS {
        bus.publish(A, &body(rank, step, 100)).unwrap();
        mpi::request::scope(|scope| {
            let sending = next.immediate_send(scope, &step);
            assert_eq!(world.any_process().receive_vec::<u64>().0, [step]);
            sending.wait();
        });
        while let Some(article) = bus.try_receive().unwrap() {
            reader.read(article).unwrap();
        }
    }
    let mut sum = 0;
    world.all_reduce_into(&1, &mut sum, SystemOperation::sum());
    assert_eq!(sum, world.size());
    bus.close(|_, article| reader.read(article)).unwrap();
    assert_eq!(reader.counts, vec![STEPS; ranks.into()]);
    assert!(world.any_process().immediate_probe().is_none());
}

/// Each half of the job has a bus of its own.
fn halves(world: &SimpleCommunicator) {
    trials::replies(&world.split_by_color(Color::with_value(world.rank() % 2)).unwrap());
}

/// A closed bus leaves no open file and no mapping.
fn again(world: &SimpleCommunicator) {
    for _ in 0..3 {
        joined(world, |_, _| true).0.close(|_, _| Ok(())).unwrap();
    }
    if cfg!(target_os = "linux") {
        let files = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
        let files: Vec<_> = files.flat_map(|file| file.path().read_link()).collect();
        let held = format!("{files:?} {}", std::fs::read_to_string("/proc/self/maps").unwrap());
        assert!(!held.contains("pubsub-bells"), "{held}");
    }
}

fn main() {
    let universe = mpi::initialize().unwrap();
    let world = universe.world();
    // Finalising would wait for the other ranks, which wait for this one.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(1);
    }));
    let (rank, mut outliving) = (world.rank(), None);
    for trial in std::env::args().skip(1) {
        match trial.as_str() {
            "stalled" => trials::stalled(&world),
            "flood" => trials::flood(&world),
            "large" => trials::large(&world),
            "replies" => trials::replies(&world),
            "dropped" => trials::dropped(&world),
            "alongside" => alongside(&world),
            "halves" => halves(&world),
            "again" => again(&world),
            "outliving" => outliving = Some(Bus::join(&world, &[A]).unwrap()),
            _ => panic!("there is no trial `{trial}`"),
        }
    }
    drop(universe);
    drop(outliving);
    assert!(matches!(Bus::join(&world, &[A]), Err(Error::Communicator(_))));
    if rank == 0 {
        println!("passed");
    }
}
