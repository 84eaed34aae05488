//! `pubsub-grid` beside MPI's own Cartesian topology.

use pubsub_grid::{Direction, Grid, Topology, Torus};
use pubsub_tests::Scratch;

use crate::launchers::{mpicc, mpirun};

const RANKS: u32 = 6;
const MAX_STEPS: i32 = 5;

/// What `cartesian.c` must print for one topology.
fn lines(topology: impl Topology, wraps: u8) -> impl Iterator<Item = String> {
    let grid = topology.grid();
    grid.cells().map(move |cell| {
        let (dims, rank, coords) = (grid.mpi_dims(), grid.index(cell).unwrap(), cell.mpi_coords());
        let mut line = format!("dims {dims:?} wraps {wraps} rank {rank} coords {coords:?}:");
        for dimension in 0..2 {
            for disp in -MAX_STEPS..=MAX_STEPS {
                let shift = (dimension, if disp < 0 { -1 } else { 1 });
                let way = Direction::ALL.into_iter().find(|way| way.mpi_shift() == shift).unwrap();
                let to = topology.shift(cell, way, disp.unsigned_abs());
                line += &format!(" {}", to.map_or(-1, |to| i64::from(grid.index(to).unwrap())));
            }
        }
        line + "\n"
    })
}

#[test]
fn ranks_coordinates_and_shifts_are_those_of_mpi() {
    let scratch = Scratch::with("cartesian.c", include_str!("cartesian.c"));
    scratch.run(scratch.command(mpicc(), "-o cartesian cartesian.c"), "").success();
    let mut expected = String::new();
    for height in (1..=RANKS).filter(|&height| RANKS.is_multiple_of(height)) {
        expected.extend(lines(Grid::new(RANKS / height, height).unwrap(), 0));
        expected.extend(lines(Torus::new(RANKS / height, height).unwrap(), 1));
    }
    let ran = scratch.run(mpirun(&scratch, &format!("-np {RANKS} ./cartesian")), "");
    assert_eq!(ran.success(), expected);
}
