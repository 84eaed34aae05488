//! Odd ranks simulate and publish. Even ranks monitor them, and check what they get.
//!
//! ```sh
//! cargo build --release -p pubsub-runtime --features mpi --example bus
//! mpirun -np 4 target/release/examples/bus
//! ```

use mpi::traits::Communicator;
use pubsub_runtime::bus::{Bus, CategoryId, Error};
use serde::{Deserialize, Serialize};

const READINGS: CategoryId = CategoryId(1);
const STEPS: u32 = 1000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Reading {
    step: u32,
    heat: f64,
}

fn simulate(rank: usize, step: u32) -> Reading {
    Reading { step, heat: 100.0 * rank as f64 / f64::from(step + 1) }
}

fn main() -> Result<(), Error> {
    let universe = mpi::initialize().expect("MPI is initialised once");
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let is_monitor = rank.is_multiple_of(2);

    let mut bus = Bus::join(&world, &[READINGS])?;
    if is_monitor {
        bus.subscribe(&[READINGS])?;
    }
    bus.barrier()?;

    if !is_monitor {
        for step in 0..STEPS {
            bus.publish_value(READINGS, &simulate(rank, step))?;
        }
    }
    let mut next_steps = vec![0; ranks];
    bus.close(|_, article| {
        let from = article.publisher.index();
        assert_eq!(article.value::<Reading>()?, simulate(from, next_steps[from]));
        next_steps[from] += 1;
        Ok(())
    })?;

    if is_monitor {
        assert!(next_steps.iter().skip(1).step_by(2).all(|&steps| steps == STEPS));
        println!("rank {rank} has all {} readings", next_steps.iter().sum::<u32>());
    }
    Ok(())
}
