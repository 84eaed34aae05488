//! Wakes a sleeping rank on the same host.
//!
//! MPI can only wait by spinning, which starves the ranks that have work when there are more ranks
//! than cores. So a rank with nothing to do sleeps on a socket, and whoever sends it a frame rings
//! that socket. A ring carries no data, and a lost one costs only time, since every sleep is bounded.

use std::io::{self, ErrorKind};
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use pubsub_proto::{Rank, RankCount};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Tells the sockets of one job from those of every other.
pub(super) type JobToken = u64;

pub(super) struct Bell {
    /// Other ranks ring this, once [`Bell::hang`] has given it a name.
    door: UnixDatagram,
    /// Our own threads ring the first through the second.
    inner: (UnixDatagram, Arc<Ringer>),
    /// The ranks that may be on this host.
    peers: Vec<Option<SocketAddr>>,
}

struct Ringer(UnixDatagram);

impl Wake for Ringer {
    fn wake(self: Arc<Self>) {
        // A full queue means that it has been rung already.
        let _ = self.0.send(&[]);
    }
}

/// Abstract names leave no file behind. Other systems have none, and their ranks nap instead.
#[cfg(target_os = "linux")]
fn name(token: JobToken, rank: Rank) -> Option<SocketAddr> {
    use std::os::linux::net::SocketAddrExt;
    SocketAddr::from_abstract_name(format!("pubsub-{token:016x}-{rank}")).ok()
}

#[cfg(not(target_os = "linux"))]
fn name(_token: JobToken, _rank: Rank) -> Option<SocketAddr> {
    None
}

impl Bell {
    pub(super) fn new() -> io::Result<Self> {
        let (door, (inner, ringer)) = (UnixDatagram::unbound()?, UnixDatagram::pair()?);
        for socket in [&door, &inner, &ringer] {
            socket.set_nonblocking(true)?;
        }
        Ok(Bell { door, inner: (inner, Arc::new(Ringer(ringer))), peers: Vec::new() })
    }

    /// Lets other ranks ring this bell.
    pub(super) fn hang(&mut self, token: JobToken, rank: Rank) {
        if let Some(door) = name(token, rank).and_then(|name| UnixDatagram::bind_addr(&name).ok())
            && door.set_nonblocking(true).is_ok()
        {
            self.door = door;
        }
    }

    /// Lets this rank ring others. One that does not answer is taken to be on another host.
    pub(super) fn learn_peers(&mut self, token: JobToken, ranks: RankCount) {
        self.peers = (0..ranks.get()).map(|peer| name(token, Rank(peer))).collect();
    }

    /// Rings a rank whose bell has been hung, and tells whether it is on this host.
    pub(super) fn ring(&mut self, rank: Rank) -> bool {
        let Some(peer) = self.peers.get_mut(rank.index()) else { return false };
        let rung = peer.as_ref().map(|address| self.door.send_to_addr(&[], address));
        if matches!(rung, Some(Err(error)) if error.kind() != ErrorKind::WouldBlock) {
            *peer = None;
        }
        peer.is_some()
    }

    pub(super) fn waker(&self) -> Waker {
        self.inner.1.clone().into()
    }

    /// Sleeps until a ring, or for `longest`, and tells whether it was rung.
    pub(super) fn sleep(&self, longest: Duration) -> bool {
        let sockets = [&self.door, &self.inner.0];
        let mut waits = sockets.map(|socket| PollFd::new(socket, PollFlags::IN));
        let rung = poll(&mut waits, Timespec::try_from(longest).ok().as_ref())
            .is_ok_and(|ready| ready > 0);
        for (socket, wait) in sockets.iter().zip(&waits) {
            while !wait.revents().is_empty() && socket.recv(&mut []).is_ok() {}
        }
        rung
    }
}
