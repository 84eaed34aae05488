use std::io::{BufWriter, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pubsub_coordinator::reader::MAX_LINE_BYTES;
use pubsub_grid::Grid;
use pubsub_lab::generate::{Recipe, Shape};
use pubsub_proto::event::MAX_GRID_CELLS;
use pubsub_runtime::Status;
use pubsub_runtime::io::Files;

use crate::messages::usage;
use crate::options::one_of;

/// Leaves room on the line for the rest of a `P`.
const MAX_BODY_BYTES: i64 = MAX_LINE_BYTES as i64 - 32;

#[derive(Debug, Args)]
pub struct Gen {
    /// fanout: only P. churn: a tenth is T, S, L and G. mixed: late J, reused ids and odd bodies too
    #[arg(value_parser = one_of::<Shape>())]
    shape: Shape,

    /// The events between the opening joins and the closing G
    events: u64,

    /// The size of the grid
    #[arg(long, value_name = "WxH", default_value = "4x4", value_parser = grid)]
    grid: Grid,

    /// How many publishers join [default: enough to fill the grid]
    #[arg(long, value_name = "N")]
    publishers: Option<u32>,

    /// The most subscribers that are present at once
    #[arg(long, value_name = "N", default_value_t = 15)]
    subscribers: u32,

    /// How many categories there are
    #[arg(long, value_name = "N", default_value = "8")]
    categories: NonZeroU32,

    /// The bytes in each article
    #[arg(long, value_name = "BYTES", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=MAX_BODY_BYTES))]
    body: u32,

    /// Picks the events
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Keep to the assignment: a 4x4 grid, every J first, three categories a line, no bodies
    #[arg(long, conflicts_with_all = ["grid", "body"])]
    assignment: bool,

    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn grid(text: &str) -> Result<Grid, String> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let grid = sides.and_then(|(width, height)| Grid::new(width, height).ok());
    grid.filter(|grid| grid.capacity() <= MAX_GRID_CELLS)
        .ok_or_else(|| format!("write a size such as 8x4, with 1 to {MAX_GRID_CELLS} cells"))
}

impl Gen {
    pub fn run(&self) -> Result<Status> {
        let cells = self.grid.capacity();
        let publishers = self.publishers.unwrap_or(cells);
        if !(1..=cells).contains(&publishers) {
            return Err(usage(format_args!(
                "this grid takes 1 to {cells} publishers; `--grid` sets its size"
            )));
        }
        if self.assignment && self.categories.get() < 3 {
            return Err(usage(
                "the assignment has three categories a line, so `--categories` must be at least 3",
            ));
        }
        let recipe = Recipe {
            shape: self.shape,
            events: self.events,
            grid: self.grid.with_occupied(publishers),
            subscribers: self.subscribers,
            categories: self.categories,
            body_bytes: self.body as usize,
            assignment: self.assignment,
            seed: self.seed,
        };
        let streams = Files { input: None, output: self.output.clone() }.open()?;
        let mut output = BufWriter::with_capacity(1 << 16, streams.output);
        recipe.write(&mut output)?;
        output.flush()?;
        Ok(Status::Done)
    }
}
