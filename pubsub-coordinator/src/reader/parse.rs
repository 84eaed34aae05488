use std::borrow::Cow;

use pubsub_grid::Grid;
use pubsub_proto::event::{
    BadLine, Categories, Event, MAX_CATEGORIES, MAX_CONTENDED_ARTICLES, MAX_GRID_CELLS,
};
use pubsub_proto::{CategoryId, PublisherId};

use super::MAX_LINE_BYTES;
use super::fields::Fields;
use crate::problem::{Fault, Problem, WHOLE_LINE};

/// Reads line `number` of an event file. A blank line or a comment gives `None`.
#[inline]
pub fn parse(number: u64, line: &str) -> Result<Option<Event<'_>>, Box<BadLine>> {
    event(line).map_err(|fault| fault.report(number, line))
}

type ArticleFields<'a> = (PublisherId, CategoryId, Cow<'a, str>);

/// What [`parse`] would find, if the line is a good `P` that starts in the usual way. Most lines
/// are, and their fields stay in registers only if they never pass through an [`Event`].
#[inline(always)]
pub(crate) fn usual_article(line: &str) -> Option<ArticleFields<'_>> {
    let rest = line.strip_prefix("P ").filter(|_| line.len() <= MAX_LINE_BYTES)?;
    let mut line = EventLine { fields: Fields::new(rest), form: "" };
    let article = line.article().ok()?;
    line.end().is_ok().then_some(article)
}

#[inline]
fn event(line: &str) -> Result<Option<Event<'_>>, Fault> {
    if line.len() > MAX_LINE_BYTES {
        return Err(Problem::LongLine.at(WHOLE_LINE));
    }
    let mut fields = Fields::new(line);
    if fields.peek().is_none() {
        return Ok(None);
    }
    let (name, span) = fields.word();
    let mut line = EventLine { fields, form: "" };
    let event = match name {
        "P" | "p" => {
            let (publisher, category, body) = line.article()?;
            Event::Publish(publisher, category, body)
        }
        "J" | "j" => {
            line.form = "J publisher category… [AT relay] [PULL]";
            Event::JoinPublisher(line.number()?, line.categories()?, line.attachment()?)
        }
        "T" | "t" => {
            line.form = "T subscriber [AT relay] [PULL]";
            Event::JoinSubscriber(line.number()?, line.attachment()?)
        }
        "S" | "s" => {
            line.form = "S subscriber category…";
            Event::Subscribe(line.number()?, line.categories()?)
        }
        "L" | "l" => {
            line.form = "L subscriber";
            Event::Leave(line.number()?)
        }
        "G" | "g" => {
            line.form = "G";
            Event::Count
        }
        "C" | "c" => {
            line.form = "C algorithm category publisher…";
            line.contention()?
        }
        "X" | "x" => {
            line.form = "X publisher category subscriber [\"body\"]";
            Event::Exclusive(line.number()?, line.number()?, line.number()?, line.body()?)
        }
        _ if name.eq_ignore_ascii_case("GRID") => {
            line.form = "GRID width height";
            Event::Grid(grid(line.number()?, line.number()?)?)
        }
        // A spreadsheet's hint at its separator, and a comment that it has put in quotes.
        _ if name == "sep=" || line.fields.is_quoted_comment(&span) => return Ok(None),
        _ => line.delivery_event(name)?.ok_or_else(|| Problem::with_name(name).at(span))?,
    };
    line.end().map(|()| Some(event))
}

fn grid(width: u32, height: u32) -> Result<Grid, Fault> {
    let grid = Grid::new(width, height).ok().filter(|grid| grid.capacity() <= MAX_GRID_CELLS);
    grid.ok_or_else(|| Problem::GridSize { width, height }.at(WHOLE_LINE))
}

/// The fields after an event's name, and how a message should say that the event is written.
pub(super) struct EventLine<'a> {
    pub(super) fields: Fields<'a>,
    pub(super) form: &'static str,
}

impl<'a> EventLine<'a> {
    #[inline(always)]
    pub(super) fn number<T: From<u32>>(&mut self) -> Result<T, Fault> {
        let number = self.fields.number()?.map(T::from);
        number.ok_or_else(|| Problem::TooFewFields(self.form).at(WHOLE_LINE))
    }

    #[inline(always)]
    fn article(&mut self) -> Result<ArticleFields<'a>, Fault> {
        self.form = "P publisher category [\"body\"]";
        Ok((self.number()?, self.number()?, self.body()?))
    }

    fn categories(&mut self) -> Result<Categories<'static>, Fault> {
        let mut categories = vec![self.number()?];
        while !self.is_at_attachment()
            && let Some(category) = self.fields.number()?.map(From::from)
        {
            if let Err(place) = categories.binary_search(&category) {
                categories.insert(place, category);
            }
            if categories.len() > MAX_CATEGORIES {
                return Err(Problem::TooManyCategories.at(WHOLE_LINE));
            }
        }
        Ok(categories.into_iter().collect())
    }

    #[cold]
    fn contention(&mut self) -> Result<Event<'a>, Fault> {
        self.fields.peek().ok_or_else(|| Problem::TooFewFields(self.form).at(WHOLE_LINE))?;
        let (name, span) = self.fields.word();
        let algorithm =
            name.parse().map_err(|_| Problem::UnknownAlgorithm(name.into()).at(span))?;
        let (category, mut publishers) = (self.number()?, vec![self.number()?]);
        while let Some(publisher) = self.fields.number()? {
            if publishers.len() == MAX_CONTENDED_ARTICLES {
                return Err(Problem::CrowdedContest.at(WHOLE_LINE));
            }
            publishers.push(publisher.into());
        }
        Ok(Event::Contend(algorithm, category, publishers.into()))
    }

    #[inline(always)]
    fn body(&mut self) -> Result<Cow<'a, str>, Fault> {
        match self.fields.peek() {
            Some(b'"') => self.fields.quoted(),
            None | Some(b'0'..=b'9') => Ok("".into()),
            Some(_) => Err(Problem::UnquotedBody.at(self.fields.remainder())),
        }
    }

    #[inline(always)]
    fn end(&mut self) -> Result<(), Fault> {
        match self.fields.peek() {
            None => Ok(()),
            Some(b'"') if self.form.ends_with("\"]") => {
                Err(Problem::QuoteInBody.at(self.fields.remainder()))
            }
            Some(_) => Err(Problem::TooManyFields(self.form).at(self.fields.remainder())),
        }
    }
}
