use std::mem;

use pubsub_proto::bundle::HEAD_BYTES;
use pubsub_proto::{CategoryId, codec};
use serde::Serialize;

use super::station::{Station, Wait};
use super::{Bus, Error, MAX_BODY_BYTES};

/// Large enough that the cost of an MPI message vanishes, and small enough to stay in the cache.
const FULL_BYTES: usize = 128 << 10;
/// The memory of a larger value is not kept for the next.
const MAX_KEPT_BYTES: usize = 1 << 20;

/// Articles that travel together, from [`Bus::batch`].
///
/// All that it holds leaves with every 128 KiB of articles, before it waits for credit or says
/// "full", and when it is dropped. It borrows the bus, so no other call can come in between.
#[derive(Debug)]
pub struct Batch<'a> {
    bus: &'a mut Bus,
    /// Since it last left for being full.
    bytes: usize,
}

impl<'a> Batch<'a> {
    pub(super) fn new(bus: &'a mut Bus) -> Self {
        Batch { bus, bytes: 0 }
    }

    /// As [`Bus::publish`], but the article may stay in the batch.
    #[inline]
    pub fn publish(&mut self, category: CategoryId, body: &[u8]) -> Result<(), Error> {
        let station = &mut self.bus.station;
        if !admits(station, category, body)? {
            station.wait(Wait::Busy, |peer, out| peer.await_credit(category, out).then_some(()))?;
        }
        self.add(category, body);
        Ok(())
    }

    /// As [`Bus::try_publish`], but the article may stay in the batch.
    #[inline]
    pub fn try_publish(&mut self, category: CategoryId, body: &[u8]) -> Result<(), Error> {
        let station = &mut self.bus.station;
        if !admits(station, category, body)? {
            station.turn();
            admits(station, category, body)?.then_some(()).ok_or(Error::Full)?;
        }
        self.add(category, body);
        Ok(())
    }

    /// As [`Bus::publish_value`], but the article may stay in the batch.
    pub fn publish_value(
        &mut self,
        category: CategoryId,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Error> {
        self.encoded(value, |batch, body| batch.publish(category, body))
    }

    /// As [`Bus::try_publish_value`], but the article may stay in the batch.
    pub fn try_publish_value(
        &mut self,
        category: CategoryId,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Error> {
        self.encoded(value, |batch, body| batch.try_publish(category, body))
    }

    #[inline]
    fn add(&mut self, category: CategoryId, body: &[u8]) {
        self.bus.station.act(|peer, out| peer.publish(category, body, out));
        self.bytes += HEAD_BYTES + body.len();
        if self.bytes >= FULL_BYTES {
            self.bytes = 0;
            self.bus.station.ship();
        }
    }

    fn encoded(
        &mut self,
        value: &(impl Serialize + ?Sized),
        publish: impl FnOnce(&mut Self, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut body = mem::take(&mut self.bus.encoding);
        body.clear();
        codec::try_encode(value, &mut body).map_err(Error::Unencodable)?;
        let published = publish(self, &body);
        if body.capacity() <= MAX_KEPT_BYTES {
            self.bus.encoding = body;
        }
        published
    }
}

/// Checks an article, and tells whether there is credit for it.
#[inline]
fn admits(station: &mut Station, category: CategoryId, body: &[u8]) -> Result<bool, Error> {
    if !station.peer().publishes(category) {
        return Err(Error::NotNamed(category));
    }
    if body.len() > MAX_BODY_BYTES {
        return Err(Error::TooLarge(body.len()));
    }
    station.check_open()?;
    Ok(station.act(|peer, _| peer.has_credit(category)))
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.bus.station.ship();
    }
}
