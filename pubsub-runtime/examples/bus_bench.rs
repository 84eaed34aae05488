//! The bus's side of `cargo xtask bench bus`. Rank 0 prints the figures.
//!
//! ```text
//! mpirun -np 32 bus_bench batched|single EVENTS BODY_BYTES ROUNDS    deliveries a second
//! mpirun -np 2 bus_bench ping-pong ROUNDS       seconds a round trip: the bus's, then bare MPI's
//! ```
//!
//! `EVENTS` is a file of `pubsub gen fanout`. Each `J` and `T` takes the next rank from 1 on, and
//! each publisher publishes its `P` lines `ROUNDS` times.

use std::error::Error;
use std::time::Instant;
use std::{env, fs};

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use pubsub_runtime::bus::{Bus, CategoryId};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// One rank's part of the file.
#[derive(Default)]
struct Part {
    publishes: Vec<CategoryId>,
    subscribes: Vec<CategoryId>,
    articles: Vec<CategoryId>,
    articles_due: u64,
}

fn read_part(path: &str, world: &SimpleCommunicator) -> Result<Part> {
    let (mut part, mut last_rank, mut own_id) = (Part::default(), 0, None);
    for line in fs::read_to_string(path)?.lines() {
        let mut words = line.split_whitespace();
        let (letter, id) = (words.next(), words.next());
        let categories = words.map(|word| Ok(CategoryId(word.parse()?)));
        let categories = categories.collect::<Result<Vec<_>>>()?;
        if matches!(letter, Some("J" | "T")) {
            last_rank += 1;
            own_id = if last_rank == world.rank() { id.map(str::to_owned) } else { own_id };
        }
        match (letter, id == own_id.as_deref()) {
            (Some("J"), true) => part.publishes = categories,
            (Some("S"), true) => part.subscribes.extend(categories),
            (Some("P"), true) => part.articles.extend(categories),
            (Some("P"), _) => {
                part.articles_due += u64::from(part.subscribes.contains(&categories[0]))
            }
            _ => {}
        }
    }
    if last_rank >= world.size() {
        return Err(format!("{path} needs {} ranks", last_rank + 1).into());
    }
    Ok(part)
}

fn fan_out(
    world: &SimpleCommunicator,
    part: &Part,
    is_batched: bool,
    body: &[u8],
    rounds: u64,
) -> Result<String> {
    let mut bus = Bus::join(world, &part.publishes)?;
    bus.subscribe(&part.subscribes)?;
    bus.barrier()?;
    // No rank leaves the second barrier before the clock of rank 0 runs.
    let began = Instant::now();
    bus.barrier()?;
    let mut articles = (0..rounds).flat_map(|_| &part.articles);
    if is_batched {
        let mut batch = bus.batch();
        articles.try_for_each(|&category| batch.publish(category, body))?;
    } else {
        articles.try_for_each(|&category| bus.publish(category, body))?;
    }
    let (mut received, mut last_numbers) = (0_u64, vec![0; world.size() as usize]);
    bus.close(|_, article| {
        let last_number = &mut last_numbers[article.publisher.index()];
        assert!(article.number > *last_number, "{article:?} is out of order");
        assert!(article.body() == body, "{article:?} is damaged");
        (*last_number, received) = (article.number, received + 1);
        Ok(())
    })?;
    let seconds = began.elapsed().as_secs_f64();
    assert_eq!(received, rounds * part.articles_due);
    let mut deliveries = 0_u64;
    world.all_reduce_into(&received, &mut deliveries, SystemOperation::sum());
    Ok(format!("{}", deliveries as f64 / seconds))
}

fn ping_pong(world: &SimpleCommunicator, rounds: u32) -> Result<String> {
    const TURNS: usize = 21;
    let (serves, other) = (world.rank() == 0, world.process_at_rank(1 - world.rank()));
    let own = CategoryId(world.rank() as u32);
    let mut bus = Bus::join(world, &[own])?;
    bus.subscribe(&[CategoryId(1 - own.0)])?;
    bus.barrier()?;
    let mut ball = [7_u8; 8];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        let began = Instant::now();
        for _ in 0..rounds {
            if serves {
                bus.publish(own, &ball)?;
            }
            ball.copy_from_slice(bus.receive()?.ok_or("the ball is lost")?.body());
            if !serves {
                bus.publish(own, &ball)?;
            }
        }
        times[0].push(began.elapsed() / rounds);
        let began = Instant::now();
        for _ in 0..rounds {
            if serves {
                other.send(&ball[..]);
            }
            other.receive_into(&mut ball[..]);
            if !serves {
                other.send(&ball[..]);
            }
        }
        times[1].push(began.elapsed() / rounds);
    }
    bus.close(|_, article| panic!("{article:?} is one too many"))?;
    let [ours, bare] = times.map(|mut times| times.select_nth_unstable(TURNS / 2).1.as_secs_f64());
    Ok(format!("{ours} {bare}"))
}

fn main() -> Result<()> {
    let universe = mpi::initialize().ok_or("MPI has been initialised already")?;
    let world = universe.world();
    let arguments: Vec<_> = env::args().skip(1).collect();
    let figures = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["ping-pong", rounds] if world.size() == 2 => ping_pong(&world, rounds.parse()?)?,
        [mode @ ("batched" | "single"), events, body_bytes, rounds] => {
            let (part, body) = (read_part(events, &world)?, vec![b'x'; body_bytes.parse()?]);
            fan_out(&world, &part, mode == "batched", &body, rounds.parse()?)?
        }
        _ => return Err("the head of bus_bench.rs gives the usage".into()),
    };
    if world.rank() == 0 {
        println!("{figures}");
    }
    Ok(())
}
