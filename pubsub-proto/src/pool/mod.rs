//! What the master and the workers of a work pool agree on.

mod crew;
mod message;

use std::fmt::Display;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::crew::{Crew, Split, WorkerId};
pub use self::message::{Bound, Effort, Message, News, Signal};
use crate::Protocol;

/// An item of work, or a result. `Display` is how a trace shows it.
pub trait Cargo: Clone + Display + Serialize + DeserializeOwned + 'static {}

impl<T: Clone + Display + Serialize + DeserializeOwned + 'static> Cargo for T {}

/// The protocol of a pool with items `I` and results `R`. The master emits each result.
#[derive(Debug)]
pub struct Pool<I, R>(PhantomData<(I, R)>);

impl<I: Cargo, R: Cargo> Protocol for Pool<I, R> {
    type Message<'a> = Message<'a, I, R>;
    type Output<'a> = (WorkerId, &'a R);

    const CHAPTER: &'static str = "round";
}
