//! Traversals, followed hop by hop as the cells themselves would.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pubsub_grid::{Coord, Grid, Wave};

/// Every cell that held the message, and whether it was visited there.
fn follow(grid: Grid, wave: Wave) -> Vec<(Coord, bool)> {
    let mut path = Vec::new();
    let mut held = vec![(wave.target(), wave)];
    while let Some((at, wave)) = held.pop() {
        path.push((at, wave.visits(at)));
        assert!(path.len() <= (grid.occupied() + grid.width()) as usize, "the wave wanders");
        for hop in grid.hops(at, wave) {
            let next = grid.neighbour(at, hop.direction).expect("a hop must use a grid link");
            held.push((next, hop.wave));
        }
    }
    path
}

fn visited(grid: Grid, wave: Wave) -> Vec<Coord> {
    follow(grid, wave).into_iter().filter_map(|(cell, visits)| visits.then_some(cell)).collect()
}

fn in_filling_order(mut cells: Vec<Coord>) -> Vec<Coord> {
    cells.sort_by_key(|cell| (cell.y, cell.x));
    cells
}

fn grids() -> impl Strategy<Value = Grid> {
    (1..10u32, 1..10u32).prop_flat_map(|(width, height)| {
        (1..=width * height).prop_map(move |n| Grid::new(width, height).unwrap().with_occupied(n))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_snake_visits_each_occupied_cell_once(grid in grids()) {
        let cells = visited(grid, Wave::forward_from(Coord::ORIGIN));
        prop_assert_eq!(&cells, &grid.snake().collect::<Vec<_>>());
        prop_assert_eq!(in_filling_order(cells), grid.cells().collect::<Vec<_>>());
    }

    #[test]
    fn two_waves_from_any_cell_visit_each_occupied_cell_once(grid in grids()) {
        for start in grid.cells() {
            let cells = visited(grid, Wave::both_ways_from(start));
            prop_assert_eq!(in_filling_order(cells), grid.cells().collect::<Vec<_>>());
        }
    }

    #[test]
    fn links_lead_back(grid in grids()) {
        for cell in grid.cells() {
            for (direction, other) in grid.neighbours(cell) {
                prop_assert_eq!(cell.x.abs_diff(other.x) + cell.y.abs_diff(other.y), 1);
                prop_assert_eq!(grid.neighbour(other, direction.opposite()), Some(cell));
            }
        }
    }
}

#[test]
fn every_cell_but_the_first_has_an_earlier_neighbour_as_its_parent() {
    for occupied in 1..=12 {
        let grid = Grid::new(4, 3).unwrap().with_occupied(occupied);
        assert_eq!(grid.tree_parent(Coord::ORIGIN), None);
        for cell in grid.cells().skip(1) {
            let parent = grid.tree_parent(cell).unwrap();
            assert!(grid.neighbours(cell).any(|(_, neighbour)| neighbour == parent));
            assert!(grid.snake_position(parent) < grid.snake_position(cell));
        }
    }
}

#[test]
fn six_cells_are_reached_by_passing_back_through_two() {
    let grid = Grid::new(4, 4).unwrap().with_occupied(6);
    let path: Vec<_> = follow(grid, Wave::forward_from(Coord::ORIGIN))
        .into_iter()
        .map(|(cell, visits)| if visits { format!("{cell}") } else { format!("({cell})") })
        .collect();
    assert_eq!(path.join(" "), "<0,0> <1,0> <2,0> <3,0> (<2,0>) (<1,0>) <1,1> <0,1>");
}

#[test]
fn a_grid_needs_a_countable_number_of_cells() {
    assert!(Grid::new(0, 3).is_err());
    assert!(Grid::new(1 << 16, 1 << 16).is_err());
}
