//! Several clusters in one queue.

use super::samples::{self, arrival, reviewed};
use super::{Console, shop};
use crate::console::backend::Command;
use crate::engine::{Document, Event, Link, Status};
use crate::incident::{Incident, Intent, Review};

fn staging(link: Link) -> Event {
    Event::Status(Status {
        context: "staging".into(),
        link,
        ..samples::status()
    })
}

/// The shop's outage in both.
pub fn two() -> Console {
    let mut twin = Incident {
        id: 17,
        context: "staging".into(),
        ..shop::outage()
    };
    (twin.actions[0].id, twin.actions[0].incident) = (170, 17);
    let mut console = Console::shop();
    console
        .hears(staging(Link::Connecting))
        .hears(staging(Link::Live))
        .hears(arrival(twin));
    console
}

#[test]
fn a_request_goes_to_the_cluster_of_its_row() {
    let describe = |context: &str| {
        Command::In(
            context.into(),
            Command::Fetch(Document::Describe(shop::deployment("cache"))).into(),
        )
    };
    assert_eq!(
        two().types("d⎋jd").sent(),
        [describe("prod-eu"), describe("staging")]
    );
}

#[test]
fn a_stale_cluster_locks_its_own_reviews_and_no_others() {
    let stale = || {
        staging(Link::Stale {
            since: samples::ago(1),
            cause: String::new(),
        })
    };
    let commits = |keys, review: Review| {
        two()
            .hears(stale())
            .types(keys)
            .hears(reviewed(review))
            .types("⏎")
            .sent()
            .pop()
    };
    assert_eq!(
        commits("a", shop::review()),
        Some(Command::Commit(70, Intent::Apply))
    );
    let mut review = Review {
        context: "staging".into(),
        ..shop::review()
    };
    review.action.id = 170;
    assert_eq!(
        commits("ja", review),
        Some(Command::Review(170, Intent::Apply))
    );
}
