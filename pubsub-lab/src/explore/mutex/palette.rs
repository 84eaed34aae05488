use pubsub_proto::mutex::{Algorithm, Fault, Load, Moment, NodeId, Plan, PlanError, Timing, Tree};
use pubsub_runtime::engine::simulated::Schedule;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use strum::VariantArray;

use super::Mutex;

/// Most trials are small, since few nodes already show most mistakes and cost far less.
const MOST_NODES: [u32; 4] = [3, 5, 8, 32];
const MOST_ENTRIES: u32 = 4;
const MOST_FAULTS: u32 = 3;

/// The trials to explore. What is `None` is drawn for each.
#[derive(Clone, Debug)]
pub struct Palette {
    /// They take turns. There must be one.
    pub algorithms: Vec<Algorithm>,
    /// Otherwise from 1 to 32.
    pub nodes: Option<u32>,
    /// For each node.
    pub entries: Option<u32>,
    /// When the nodes ask.
    pub load: Option<Load>,
    /// The tree of `raymond`.
    pub tree: Option<Tree>,
    /// What goes wrong.
    pub faults: Faults,
}

/// The faults of each trial.
#[derive(Clone, Debug)]
pub enum Faults {
    /// Always these, if any.
    Fixed(Vec<Fault>),
    /// Up to three, of any kind and at any step.
    Drawn,
}

impl Palette {
    /// Everything drawn, and no faults.
    pub fn of(algorithms: &[Algorithm]) -> Self {
        let (nodes, entries, load, tree) = Default::default();
        let faults = Faults::Fixed(Vec::new());
        Palette { algorithms: algorithms.to_vec(), nodes, entries, load, tree, faults }
    }

    /// Finds a reason why some trial of it could not be carried out.
    pub fn check(&self) -> Result<(), PlanError> {
        (0..self.algorithms.len() as u64).try_for_each(|seed| {
            let Mutex(plan) = self.draw(seed);
            let nodes = self.nodes.unwrap_or(plan.nodes.max(MOST_NODES[MOST_NODES.len() - 1]));
            Plan { nodes, ..plan }.check()
        })
    }

    /// The trial of a seed. Its time-outs allow for the slowest message of any drawn schedule.
    pub fn draw(&self, seed: u64) -> Mutex {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32));
        let most_nodes = pick(&MOST_NODES, &mut random);
        let mut plan = Plan {
            algorithm: self.algorithms[(seed % self.algorithms.len() as u64) as usize],
            nodes: self.nodes.unwrap_or(random.random_range(1..=most_nodes)),
            entries: self.entries.unwrap_or(random.random_range(1..=MOST_ENTRIES)),
            load: self.load.unwrap_or(pick(&[Load::Light, Load::Heavy, Load::Heavy], &mut random)),
            tree: self.tree.unwrap_or(pick(Tree::VARIANTS, &mut random)),
            faults: Vec::new(),
            timing: Timing { max_delay: Schedule::LONGEST_DRAWN_DELAY },
            seed,
        };
        match &self.faults {
            Faults::Fixed(faults) => {
                plan.faults.clone_from(faults);
                self.make_room_for_faults(&mut plan);
            }
            Faults::Drawn => {
                let count = random.random_range(1..=MOST_FAULTS);
                plan.faults = (0..count).map(|_| draw_fault(&plan, &mut random)).collect();
            }
        }
        Mutex(plan)
    }

    /// Raises what was drawn, so that the faults' nodes and entries exist.
    fn make_room_for_faults(&self, plan: &mut Plan) {
        for fault in &plan.faults {
            if let (Fault::Crash(node, _), None) = (fault, self.nodes) {
                plan.nodes = plan.nodes.max(node.0);
            }
            if let Some(entry) = fault.entry() {
                let enough = |each: u32| {
                    u32::try_from(entry.div_ceil(each.max(1).into())).unwrap_or(u32::MAX)
                };
                match (self.nodes, self.entries) {
                    (_, None) => plan.entries = plan.entries.max(enough(plan.nodes)),
                    (None, Some(entries)) => plan.nodes = plan.nodes.max(enough(entries)),
                    (Some(_), Some(_)) => {}
                }
            }
        }
    }
}

fn pick<T: Copy>(choices: &[T], random: &mut Xoshiro256PlusPlus) -> T {
    *choices.choose(random).expect("there are choices")
}

fn draw_fault(plan: &Plan, random: &mut Xoshiro256PlusPlus) -> Fault {
    let entry = random.random_range(1..=plan.total_entries().max(1));
    let step = random.random_range(0..=plan.entries.saturating_mul(8));
    let moment = pick(&[Moment::Entry(entry), Moment::Step(step)], random);
    // The last node is the first monitor, and the manager's heir.
    let node = NodeId(pick(&[random.random_range(1..=plan.nodes.max(1)), plan.nodes], random));
    let mut faults = vec![
        Fault::Crash(node, moment),
        Fault::Crash(NodeId::MANAGER, moment),
        Fault::LoseToken(entry),
    ];
    faults.retain(|fault| fault.applies_to(plan.algorithm));
    pick(&faults, random)
}
