use pubsub_runtime::engine::Watch;
use pubsub_runtime::engine::simulated::Schedule;

use super::quiet::quietly;
use super::{Failure, Scenario};

/// Any change to a job shifts its delays, so a smaller job gets several schedules to fail under.
/// Cheap passes come first, and thorough ones when little is left.
const SCHEDULES_A_CANDIDATE: [u64; 3] = [4, 40, 400];
/// In [`Scenario::size`], summed over all runs.
const EFFORT: usize = 20_000_000;

pub(super) fn shrink<S: Scenario>(mut failure: Failure<S>) -> Failure<S> {
    let mut effort_left = EFFORT;
    for tries in SCHEDULES_A_CANDIDATE {
        while let Some(smaller) = smaller_failure(&failure, tries, &mut effort_left) {
            failure = smaller;
        }
    }
    failure
}

fn smaller_failure<S: Scenario>(
    failure: &Failure<S>,
    tries: u64,
    effort_left: &mut usize,
) -> Option<Failure<S>> {
    for case in failure.case.simpler() {
        for attempt in 0..tries {
            *effort_left = effort_left.checked_sub(case.size() + 1)?;
            let seed = failure.schedule.seed.wrapping_add(attempt);
            let schedule = if attempt % 2 == 0 {
                Schedule { seed, ..failure.schedule }
            } else {
                Schedule::drawn(seed)
            };
            if let Some(problem) = quietly(|| case.play(&schedule, &Watch::default())).problem {
                return Some(Failure { problem, schedule, case });
            }
        }
    }
    None
}

/// Copies of `items` that each lack one run of them: halves first, single items last.
pub fn without_runs<T: Clone>(items: Vec<T>) -> impl Iterator<Item = Vec<T>> {
    let count = items.len();
    let lengths = std::iter::successors(Some(count.div_ceil(2)), |length| Some(length / 2));
    let runs = lengths.take_while(|&length| length > 0).flat_map(move |length| {
        (0..count).step_by(length).rev().map(move |start| start..count.min(start + length))
    });
    runs.map(move |run| [&items[..run.start], &items[run.end..]].concat())
}
