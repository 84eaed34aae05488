use pubsub_proto::pool::{Cargo, Crew, Message, Pool, WorkerId};
use pubsub_proto::portrait::{Mood, Place, Portrait};
use pubsub_proto::{Address, Outbox, Process, Tagged, Timer};

use super::pace::Rounds;
use super::station::{Census, Station};
use super::termination::Detection;
use super::{Lanes, Pace};

/// The node that puts the first items, learns when all work is done, and collects the results.
pub struct Master<I> {
    lanes: Lanes<I>,
    station: Station,
    rounds: Rounds,
    ended_rounds: u32,
    /// Once the workers have been told to stop, those that have not answered.
    unstopped: Option<u32>,
}

impl<I: Cargo> Master<I> {
    /// The node for [`Address::COORDINATOR`], with the first items and their owners.
    pub fn new(
        items: impl IntoIterator<Item = (WorkerId, I)>,
        crew: Crew,
        pace: Pace,
        detection: &dyn Detection,
    ) -> Self {
        let mut lanes = Lanes::new(crew);
        items.into_iter().for_each(|(owner, item)| lanes.put(owner, item));
        let station = Station::new(detection.for_master());
        Master { lanes, station, rounds: Rounds::new(pace), ended_rounds: 0, unstopped: None }
    }

    /// Its true state.
    pub fn census(&self) -> Census {
        self.station.census(false)
    }

    /// How often its detector has declared that no work is left under the bound.
    pub fn ended_rounds(&self) -> u32 {
        self.ended_rounds
    }

    fn end_round<R: Cargo>(&mut self, out: &mut Outbox<'_, Pool<I, R>>) {
        self.ended_rounds += 1;
        let crew = self.lanes.crew();
        let resumed = self.rounds.advance(std::mem::take(&mut self.station.news));
        if resumed.is_empty() {
            self.unstopped = Some(crew.size());
            out.send_all(&crew.workers().map(|id| crew.address(id)).collect(), &Message::Stop);
        } else {
            out.begin_chapter(self.rounds.bound.round.into(), &self.rounds);
            for id in resumed {
                self.station.send_work(crew.address(id), &Message::Resume(self.rounds.bound), out);
            }
        }
    }
}

impl<I: Cargo, R: Cargo> Process<Pool<I, R>> for Master<I> {
    fn on_start(&mut self, out: &mut Outbox<'_, Pool<I, R>>) {
        out.begin_chapter(1, &self.rounds);
        self.station.send_items(&mut self.lanes, self.rounds.bound, out);
    }

    fn on_message(
        &mut self,
        from: Address,
        message: &Message<'_, I, R>,
        out: &mut Outbox<'_, Pool<I, R>>,
    ) {
        match (message, &mut self.unstopped) {
            (Message::Signal(signal, news), _) => {
                self.station.receive_signal(from, *signal, news, out);
            }
            (Message::Result(result), Some(_)) => out.emit(&(WorkerId::at(from), result)),
            (Message::Stopped, Some(unstopped)) => *unstopped -= 1,
            _ => panic!("the master does not expect `{}`", message.kind()),
        }
    }

    fn on_timer(&mut self, timer: Timer, _out: &mut Outbox<'_, Pool<I, R>>) {
        self.station.detector.on_timer(timer);
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, Pool<I, R>>) {
        match self.unstopped {
            Some(0) => out.finish(),
            Some(_) => {}
            None => {
                self.station.settle(false, out);
                if !self.station.detector.is_active() {
                    self.end_round(out);
                }
            }
        }
    }

    fn portrait(&self) -> Portrait {
        let (mood, status) = match self.unstopped {
            Some(_) => (Mood::Calm, "has said stop".to_owned()),
            None => (Mood::Waiting, self.station.detector.status()),
        };
        let name = "master".to_owned();
        Portrait { name, place: Place::Hub, status, mood, ..Portrait::default() }
    }
}
