//! The bus with no MPI: on threads, and its nodes under seeded schedules.

mod schedules;
mod threads;
mod trials;
