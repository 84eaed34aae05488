//! The lines and the words of reliable delivery.

use std::time::Duration;

use pubsub_proto::event::Event;
use pubsub_proto::relay::{Attachment, MAX_DELAY, MAX_WAIT, NetworkEvent};

use super::parse::EventLine;
use crate::problem::{Fault, Problem, WHOLE_LINE, shown};
use crate::relay::NetworkProblem;

type Reader = fn(&mut EventLine<'_>) -> Result<Event<'static>, Fault>;

/// How each event is written, its name first, and how it is read.
const FORMS: [(&str, Reader); 13] = {
    use Event::Network;
    use NetworkEvent::*;
    [
        ("POLL publisher", |line| Ok(Event::Poll(line.number()?))),
        ("FETCH subscriber [count]", |line| {
            Ok(Event::Fetch(line.number()?, line.fields.number()?))
        }),
        ("REGION region [IN parent]", |line| {
            let (region, has_parent) = (line.number()?, line.fields.peek().is_some());
            Ok(Network(Region(region, has_parent.then(|| line.after("IN")).transpose()?)))
        }),
        ("RELAY relay IN region", |line| Ok(Network(Relay(line.number()?, line.after("IN")?)))),
        ("LINK relay relay ms", |line| {
            Ok(Network(Link(line.number()?, line.number()?, line.time(MAX_DELAY)?)))
        }),
        ("MOVE subscriber AT relay", |line| Ok(Network(Move(line.number()?, line.after("AT")?)))),
        ("CUT relay relay", |line| Ok(Network(Cut(line.number()?, line.number()?)))),
        ("MEND relay relay", |line| Ok(Network(Mend(line.number()?, line.number()?)))),
        ("DELAY relay relay ms", |line| {
            Ok(Network(Delay(line.number()?, line.number()?, line.time(MAX_DELAY)?)))
        }),
        ("CRASH relay", |line| Ok(Network(Crash(line.number()?)))),
        ("RECOVER relay", |line| Ok(Network(Recover(line.number()?)))),
        ("WAIT ms", |line| Ok(Network(Wait(line.time(MAX_WAIT)?)))),
        ("ROUTES", |_| Ok(Network(Routes))),
    ]
};

impl EventLine<'_> {
    /// The event of this name, if there is one.
    #[cold]
    pub(super) fn delivery_event(&mut self, name: &str) -> Result<Option<Event<'static>>, Fault> {
        let is_named =
            |form: &str| form.split(' ').next().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let Some(&(form, read)) = FORMS.iter().find(|(form, _)| is_named(form)) else {
            return Ok(None);
        };
        self.form = form;
        read(self).map(Some)
    }

    pub(super) fn is_at_attachment(&mut self) -> bool {
        self.fields.is_at("AT") || self.fields.is_at("PULL")
    }

    /// `PULL` may also come first.
    pub(super) fn attachment(&mut self) -> Result<Attachment, Fault> {
        let pulls = self.fields.skips("PULL");
        let relay = self.fields.skips("AT").then(|| self.number()).transpose()?;
        Ok(Attachment { relay, pulls: pulls || self.fields.skips("PULL") })
    }

    /// The number that follows a word.
    fn after<T: From<u32>>(&mut self, keyword: &'static str) -> Result<T, Fault> {
        if !self.fields.skips(keyword) {
            let problem = NetworkProblem::Expected { keyword, form: self.form };
            return Err(Problem::from(problem).at(WHOLE_LINE));
        }
        self.number()
    }

    fn time(&mut self, longest: Duration) -> Result<Duration, Fault> {
        self.fields.peek().ok_or_else(|| Problem::TooFewFields(self.form).at(WHOLE_LINE))?;
        let (word, span) = self.fields.word();
        if let [b',', b'0'..=b'9', ..] = self.fields.rest().as_bytes() {
            let span = span.start..self.fields.remainder().end;
            return Err(Problem::from(NetworkProblem::DecimalComma).at(span));
        }
        let time = word.parse().ok().and_then(|ms: f64| Duration::try_from_secs_f64(ms / 1e3).ok());
        time.filter(|&time| time <= longest).ok_or_else(|| {
            Problem::from(NetworkProblem::NotATime { word: shown(word), longest }).at(span)
        })
    }
}
