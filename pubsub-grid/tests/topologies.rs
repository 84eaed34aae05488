//! Routes, trees and rings on every small grid and torus, against a search over the links.

use std::collections::{HashMap, HashSet, VecDeque};

use pubsub_grid::{Coord, Direction, Grid, Ring, Topology, Torus};

fn sizes() -> impl Iterator<Item = (u32, u32)> {
    (1..=6).flat_map(|width| (1..=6).map(move |height| (width, height)))
}

fn grids() -> impl Iterator<Item = Grid> {
    sizes().flat_map(|(width, height)| {
        (1..=width * height).map(move |n| Grid::new(width, height).unwrap().with_occupied(n))
    })
}

fn tori() -> impl Iterator<Item = Torus> {
    sizes().map(|(width, height)| Torus::new(width, height).unwrap())
}

fn linked(topology: impl Topology, cell: Coord) -> Vec<Coord> {
    Direction::ALL.into_iter().filter_map(|way| topology.shift(cell, way, 1)).collect()
}

fn breadth_first(start: Coord, next: impl Fn(Coord) -> Vec<Coord>) -> HashMap<Coord, u32> {
    let (mut depths, mut queue) = (HashMap::from([(start, 0)]), VecDeque::from([start]));
    while let Some(at) = queue.pop_front() {
        let depth = depths[&at] + 1;
        for cell in next(at) {
            depths.entry(cell).or_insert_with(|| {
                queue.push_back(cell);
                depth
            });
        }
    }
    depths
}

fn check_routes(topology: impl Topology) {
    let grid = topology.grid();
    for from in grid.cells() {
        for (to, distance) in breadth_first(from, |cell| linked(topology, cell)) {
            let path: Vec<_> = [from].into_iter().chain(topology.route(from, to)).collect();
            assert_eq!(topology.distance(from, to), Some(distance));
            assert_eq!((path.len() as u32, path.last()), (distance + 1, Some(&to)));
            assert!(path.windows(2).all(|hop| linked(topology, hop[0]).contains(&hop[1])));
            if grid.index(Coord::new(to.x, from.y)).is_some() {
                assert!(path.iter().all(|cell| cell.y == from.y || cell.x == to.x), "{path:?}");
            }
        }
    }
}

#[test]
fn routes_are_shortest_and_take_the_row_first() {
    grids().for_each(check_routes);
    tori().for_each(check_routes);
}

fn check_trees(topology: impl Topology) {
    let grid = topology.grid();
    for root in grid.cells() {
        let tree = topology.broadcast_tree(root).unwrap();
        assert_eq!(
            breadth_first(root, |cell| tree.children(cell).collect()),
            breadth_first(root, |cell| linked(topology, cell))
        );
        let messages = grid.cells().flat_map(|cell| tree.children(cell)).count();
        assert_eq!((messages as u32, tree.parent(root)), (grid.occupied() - 1, None));
        for cell in grid.cells() {
            assert!(tree.children(cell).all(|child| tree.parent(child) == Some(cell)));
        }
    }
}

#[test]
fn a_broadcast_reaches_each_cell_once_and_as_soon_as_it_can() {
    grids().for_each(check_trees);
    tori().for_each(check_trees);
}

fn check_ring(topology: impl Topology, ring: Ring) {
    let cells: Vec<_> = ring.cells().collect();
    assert_eq!(cells.len() as u32, topology.grid().occupied());
    assert_eq!(HashSet::<_>::from_iter(ring.cells()), topology.grid().cells().collect());
    for (position, &cell) in cells.iter().enumerate() {
        let next = cells[(position + 1) % cells.len()];
        assert_eq!(ring.position(cell), Some(position as u32));
        assert_eq!((ring.after(cell), ring.before(next)), (Some(next), Some(cell)));
        assert!(cells.len() == 1 || linked(topology, cell).contains(&next), "{ring:?} at {cell}");
    }
}

#[test]
fn a_ring_visits_each_cell_once_over_links() {
    tori().for_each(|torus| check_ring(torus, torus.ring()));
    let rings: Vec<_> = grids().filter_map(|grid| Some((grid, grid.ring()?))).collect();
    // Of the 25 sizes from 2 by 2 on, 4 are odd both ways. The other three have one or two cells.
    assert_eq!(rings.len(), 25 - 4 + 3);
    rings.into_iter().for_each(|(grid, ring)| check_ring(grid, ring));
}

#[test]
fn rows_and_columns_each_hold_every_cell() {
    for grid in grids() {
        let mut cells: Vec<_> = grid.cells().collect();
        assert_eq!(Vec::from_iter((0..8).flat_map(|y| grid.row(y))), cells);
        cells.sort_by_key(|cell| cell.x);
        assert_eq!(Vec::from_iter((0..8).flat_map(|x| grid.column(x))), cells);
    }
}

#[test]
fn an_empty_cell_has_no_route_and_no_tree() {
    let (grid, empty) = (Grid::new(4, 4).unwrap().with_occupied(6), Coord::new(2, 1));
    assert_eq!(grid.route(Coord::ORIGIN, empty).chain(grid.route(empty, Coord::ORIGIN)).count(), 0);
    assert_eq!(grid.broadcast_tree(empty), None);
    assert_eq!(grid.broadcast_tree(Coord::ORIGIN).unwrap().children(empty).count(), 0);
}

#[test]
fn the_longest_torus_does_not_overflow() {
    let (torus, last) = (Torus::new(u32::MAX, 1).unwrap(), Coord::new(u32::MAX - 1, 0));
    assert_eq!(torus.shift(last, Direction::Right, u32::MAX), Some(last));
    assert_eq!(torus.distance(Coord::ORIGIN, last), Some(1));
    assert_eq!(torus.ring().after(last), Some(Coord::ORIGIN));
    assert_eq!(torus.grid().distance(Coord::ORIGIN, last), Some(u32::MAX - 1));
}
