//! An event file as a [`Scenario`]: what it prints and delivers must be what the model says.

use std::collections::BTreeSet;
use std::iter::once;
use std::sync::Arc;

use pubsub_coordinator::Checker;
use pubsub_proto::output::Detail;
use pubsub_proto::{PubSub, RankCount, Sink};
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Cast, Watch};
use pubsub_runtime::events::{self, Format, Limits, Settings, Transcript};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::mutex::OrderLog;
use super::{Played, Scenario, without_runs};
use crate::generate::{DeliveryRecipe, Recipe, Shape};
use crate::model::Model;

/// One way to run one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Events {
    /// The text of the file.
    pub file: Arc<str>,
    /// The ranks that nodes are placed on.
    pub ranks: RankCount,
    /// The most events in flight.
    pub window: u16,
    /// Whether inboxes are kept, and compared.
    pub inboxes: bool,
    /// Whether the output is JSON, with its counts by category.
    pub json: bool,
    /// Picks the publisher at which each `L` starts.
    pub seed: u64,
}

impl Events {
    /// `file`, with the ranks, the window and the outputs that `seed` picks.
    pub fn drawn(file: Arc<str>, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32));
        let mut pick = |choices: &[u16]| *choices.choose(&mut random).expect("there are choices");
        Events {
            file,
            ranks: RankCount::new(pick(&[1, 2, 5, 32])).expect("none is 0"),
            window: pick(&[1, 2, 4, 9, 24, 64, 200, u16::MAX]),
            inboxes: random.random_ratio(3, 4),
            json: random.random_ratio(1, 4),
            seed,
        }
    }

    /// A generated file of about `events` events. Every fourth has `C` among them, and every eighth
    /// `X`, `POLL` and `FETCH`.
    pub fn generated(events: u64, seed: u64) -> Self {
        if seed % 8 == 5 {
            let (articles, others) = (events / 2, events / 2);
            let recipe = DeliveryRecipe::drawn(seed);
            let recipe =
                DeliveryRecipe { regions: 0, relays: 0, faults: 0, articles, others, ..recipe };
            return Self::drawn(recipe.text().into(), seed);
        }
        let shape = if seed % 4 == 3 { Shape::Contended } else { Shape::Mixed };
        Self::drawn(Recipe { shape, ..Recipe::drawn(events, seed) }.text().into(), seed)
    }

    pub(super) fn settings(&self) -> Settings {
        Settings {
            limits: Limits::events(self.window),
            seed: self.seed,
            detail: Detail { articles: self.inboxes, categories: self.json },
            ..Settings::new(self.ranks)
        }
    }

    /// As [`Scenario::play`], with nodes that `alter` may replace or wrap.
    pub fn play_with(
        &self,
        schedule: &Schedule,
        watch: &Watch,
        alter: impl for<'a> FnOnce(Cast<'a, PubSub>) -> Cast<'a, PubSub>,
    ) -> Played {
        let settings = self.settings();
        let mut expected =
            Transcript::new(if self.json { Format::Json } else { Format::default() });
        let mut actual = OrderLog::new(expected.clone());
        let cast = alter(events::cast(Some(once(self.file.to_string())), &settings));
        let (report, ran) =
            simulated::run(cast, &mut actual, &Watch { count: true, ..watch.clone() }, schedule);

        let (entry_orders, disagreement) = actual.entry_orders();
        expected.stopped_after = actual.transcript.stopped_after;
        let modelled = Model::new(self.ranks, settings.detail)
            .following(entry_orders)
            .stopping_after(expected.stopped_after)
            .run(once(self.file.to_string()), &mut |output| expected.emit(output));
        expected.bad_lines.extend(modelled.err().map(|bad_line| *bad_line));

        let problem = match ran {
            Err(error) => Some(error.to_string()),
            Ok(()) if report.undelivered > 0 => {
                Some(format!("{} messages are left in flight", report.undelivered))
            }
            Ok(()) => disagreement.or_else(|| difference(&expected, &actual.transcript)),
        };
        let rare = [
            ("adopted", "a late J"),
            ("watermark", "a watermark"),
            ("left", "a departure"),
            ("contend", "a C"),
            ("exclusive", "an X"),
            ("poll", "a POLL"),
            ("fetch", "a FETCH"),
        ];
        let seen = rare
            .into_iter()
            .filter(|(kind, _)| report.count(kind) > 0)
            .map(|(_, name)| name)
            .collect();
        Played { report, problem, seen }
    }

    /// The same with other lines, less those that then make no sense.
    fn with_lines(&self, lines: Vec<&str>) -> Self {
        let mut checker = Checker::default();
        let good = lines.into_iter().filter(|line| matches!(checker.check(1, line), Ok(Some(_))));
        Events {
            file: good.flat_map(|line| [line, "\n"]).collect::<String>().into(),
            ..self.clone()
        }
    }
}

impl Scenario for Events {
    const NAME: &'static str = "events";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        self.play_with(schedule, watch, |cast| cast)
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        let lines: Vec<_> = self.file.split(['\n', '\r']).filter(|line| !line.is_empty()).collect();
        let bare = self.with_lines(
            lines.iter().map(|line| line.split(['"', '#']).next().unwrap_or(line).trim()).collect(),
        );
        let plainer = [
            Events { json: false, ..self.clone() },
            Events { inboxes: false, ..self.clone() },
            bare,
        ];
        without_runs(lines.clone())
            .chain(with_shorter_contests(lines))
            .map(|lines| self.with_lines(lines))
            .chain(plainer)
            .filter(move |simpler| simpler != self)
    }

    fn size(&self) -> usize {
        self.file.lines().count()
    }

    fn describe(&self) -> String {
        format!("# {} ranks, a window of {}\n{}", self.ranks, self.window, self.file.trim_end())
    }
}

/// Copies of `lines` in each of which one `C` lacks its last field.
fn with_shorter_contests(lines: Vec<&str>) -> impl Iterator<Item = Vec<&str>> {
    (0..lines.len()).filter_map(move |place| {
        let contest = Some(lines[place]).filter(|line| line.starts_with(['C', 'c']))?;
        let mut shorter = lines.clone();
        shorter[place] = contest.rsplit_once(' ')?.0;
        Some(shorter)
    })
}

fn difference(expected: &Transcript, actual: &Transcript) -> Option<String> {
    if expected == actual {
        return None;
    }
    let subscribers: BTreeSet<_> = expected.inboxes.keys().chain(actual.inboxes.keys()).collect();
    let in_inboxes = || {
        subscribers.into_iter().find_map(|id| {
            let [expected, actual] =
                [expected, actual].map(|side| side.inboxes.get(id).map_or(&[][..], Vec::as_slice));
            first_difference(&format!("the inbox of subscriber {id}"), expected, actual)
        })
    };
    let found =
        first_difference("the output", &expected.printed, &actual.printed).or_else(in_inboxes);
    let otherwise = match expected.stranded == actual.stranded {
        true => "the run and the model refuse different lines",
        false => "the run and the model list different articles as outstanding",
    };
    Some(found.unwrap_or_else(|| otherwise.to_owned()))
}

fn first_difference(name: &str, expected: &[u8], actual: &[u8]) -> Option<String> {
    let [expected, actual] = [expected, actual].map(String::from_utf8_lossy);
    let [expected, actual] = [&expected, &actual].map(|text| text.lines().chain(once("(the end)")));
    let (line, (expected, actual)) =
        (1..).zip(expected.zip(actual)).find(|(_, (expected, actual))| expected != actual)?;
    Some(format!(
        "line {line} of {name} differs from the model\n  expected: {expected}\n  actual:   {actual}"
    ))
}
