use std::collections::BTreeMap;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pubsub_runtime::bus::{Bus, CategoryId, Error, MAX_BODY_BYTES, Rank, on_threads};

use crate::trials::{self, A, B, joined};

#[test]
fn a_stalled_subscriber_stops_its_publishers_and_loses_nothing() {
    for ranks in [2, 5] {
        on_threads(ranks, trials::stalled);
    }
}

#[test]
fn ranks_that_flood_each_other_do_not_deadlock() {
    for ranks in [1, 2, 5] {
        on_threads(ranks, trials::flood);
    }
}

#[test]
fn large_bodies_arrive_whole() {
    on_threads(2, trials::large);
}

#[test]
fn close_waits_for_replies() {
    for ranks in [1, 2, 32] {
        on_threads(ranks, trials::replies);
    }
}

#[test]
fn a_dropped_bus_is_an_error_on_the_other_ranks() {
    for ranks in [2, 5] {
        on_threads(ranks, trials::dropped);
    }
}

#[test]
fn a_rank_that_never_joins_is_an_error_on_the_others() {
    let errors = on_threads(3, |seat| (seat.rank() != Rank(1)).then(|| Bus::join(seat, &[]).err()));
    let error = Some(Some(Error::Abandoned(Rank(1))));
    assert_eq!(errors, [error.clone(), None, error]);
}

#[test]
#[should_panic = "the user's own"]
fn a_panic_on_one_thread_is_the_panic_of_the_test() {
    on_threads(3, |seat| {
        let bus = Bus::join(seat, &[]).unwrap();
        assert!(bus.rank() != Rank(2), "the user's own");
        bus.close(|_, _| Ok(())).unwrap_err();
    });
}

#[test]
fn misuse_is_refused_and_leaves_the_bus_as_it_was() {
    #[derive(serde::Serialize)]
    struct UnknownLength {
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    on_threads(2, |seat| {
        let [own, other] = if seat.rank() == Rank(0) { [A, B] } else { [B, A] };
        let mut bus = Bus::join(seat, &[own, own]).unwrap();
        assert_eq!(bus.publish(other, b""), Err(Error::NotNamed(other)));
        assert_eq!(bus.subscribe(&[own, CategoryId(7)]), Err(Error::NoPublisher(CategoryId(7))));
        let too_large = vec![0; MAX_BODY_BYTES + 1];
        assert_eq!(bus.try_publish(own, &too_large), Err(Error::TooLarge(too_large.len())));
        let refused = bus.publish_value(own, &UnknownLength { rest: BTreeMap::new() });
        assert!(matches!(refused, Err(Error::Unencodable(_))), "{refused:?}");

        bus.subscribe(&[other, other]).unwrap();
        bus.barrier().unwrap();
        bus.try_publish_value(own, "text").unwrap();
        let article = bus.receive().unwrap().unwrap();
        assert_eq!((article.category, article.number, article.value()), (other, 1, Ok("text")));
        let wrong = article.value::<u8>().unwrap_err().to_string();
        assert!(wrong.contains("does not hold a `u8`"), "{wrong}");
        bus.close(|_, article| panic!("{article:?}")).unwrap();
    });
}

#[test]
fn too_many_categories_on_one_rank_fail_the_join_on_all() {
    let join = |most: u32| {
        on_threads(2, |seat| {
            let named: Vec<_> = (0..most * u32::from(seat.rank().0)).map(CategoryId).collect();
            Bus::join(seat, &named)?.close(|_, _| Ok(()))
        })
    };
    assert_eq!(join(64), [Ok(()), Ok(())]);
    assert_eq!(join(65), vec![Err(Error::TooManyCategories(Rank(1))); 2]);
}

#[test]
fn waiting_for_what_cannot_come_closes_the_bus() {
    on_threads(3, |seat| {
        let (mut bus, rank, _) = joined(seat, |_, _| true);
        match rank {
            0 => assert!(bus.receive().unwrap().is_none()),
            1 => assert_eq!(bus.barrier(), Err(Error::Closed)),
            _ => return bus.close(|_, _| Ok(())).unwrap(),
        }
        assert_eq!(bus.publish(A, b""), Err(Error::Closed));
        assert_eq!(bus.subscribe(&[A]), Err(Error::Closed));
        bus.close(|_, _| Ok(())).unwrap();
    });
}

#[test]
fn an_article_has_left_when_publish_returns_or_its_batch_is_dropped() {
    let outside = Barrier::new(2);
    on_threads(2, |seat| {
        let (mut bus, rank, _) = joined(seat, |rank, _| rank == 1);
        if rank == 0 {
            outside.wait();
            bus.publish(A, b"alone").unwrap();
            bus.batch().publish(B, b"batched").unwrap();
            outside.wait();
            outside.wait();
        } else {
            let (began, timeout) = (Instant::now(), Duration::from_millis(30));
            assert!(bus.try_receive().unwrap().is_none());
            assert!(bus.receive_timeout(timeout).unwrap().is_none() && began.elapsed() >= timeout);
            outside.wait();
            outside.wait();
            assert_eq!(bus.try_receive().unwrap().unwrap().body(), b"alone");
            assert_eq!(bus.receive_timeout(Duration::MAX).unwrap().unwrap().body(), b"batched");
            outside.wait();
        }
        bus.close(|_, article| panic!("{article:?}")).unwrap();
    });
}

#[test]
fn unsubscribing_leaves_the_other_categories_and_earlier_articles() {
    let received = on_threads(2, |seat| {
        let (mut bus, rank, _) = joined(seat, |rank, _| rank == 1);
        for round in 0..2 {
            if rank == 0 {
                bus.publish(A, &[round]).unwrap();
                bus.publish(B, &[round]).unwrap();
            }
            bus.barrier().unwrap();
            bus.unsubscribe(&[A]).unwrap();
            bus.barrier().unwrap();
        }
        let mut received = Vec::new();
        while let Some(article) = bus.receive().unwrap() {
            received.push((article.category, article.body()[0]));
        }
        bus.close(|_, article| panic!("{article:?}")).unwrap();
        received
    });
    assert_eq!(received, [vec![], vec![(A, 0), (B, 0), (B, 1)]]);
}

#[test]
fn a_slow_end_holds_back_the_start_of_a_pipeline() {
    const BYTES: usize = 100 << 10;
    const ARTICLES: u64 = 200;
    let at_the_end = AtomicU64::new(0);
    on_threads(3, |seat| {
        let rank = u32::from(seat.rank().0);
        let mut bus = Bus::join(seat, &[CategoryId(rank)]).unwrap();
        bus.subscribe(rank.checked_sub(1).map(CategoryId).as_slice()).unwrap();
        bus.barrier().unwrap();
        // A rank that has not left the barrier yet would lend, and a join waits for all.
        drop(Bus::join(seat, &[]));
        for published in (1..=ARTICLES).filter(|_| rank == 0) {
            bus.publish(CategoryId(0), &[0; BYTES]).unwrap();
            let ahead = published.saturating_sub(at_the_end.load(SeqCst));
            assert!(ahead as usize * BYTES < (2 << 20) + 5 * BYTES, "{ahead} articles are held");
        }
        bus.close(|bus, article| {
            if rank == 2 {
                std::thread::sleep(Duration::from_millis(1));
                at_the_end.fetch_add(1, SeqCst);
            }
            bus.publish(CategoryId(rank), article.body())
        })
        .unwrap();
    });
    assert_eq!(at_the_end.into_inner(), ARTICLES);
}
