//! The rules that stand between a key and a write.

use serde_json::json;

use super::Console;
use super::samples::{self, arrival, review, reviewed};
use crate::console::backend::{Answer, Command};
use crate::console::update::{Effect, Input, Msg};
use crate::engine::{Event, Link, Notice, Status};
use crate::incident::{ActionState, Intent, Review, Target};

const APPLY: Intent = Intent::Apply;

fn reviewing(review: Review) -> Console {
    let mut console = Console::new();
    assert_eq!(console.types("ja").sent(), [Command::Review(20, APPLY)]);
    console.hears(reviewed(review));
    console
}

#[test]
fn enter_commits_once_and_nothing_else_does() {
    let mut console = reviewing(review(20, APPLY));
    assert_eq!(console.types("yYau ").sent(), []);
    assert_eq!(console.types("⏎⏎⏎").sent(), [Command::Commit(20, APPLY)]);
    assert_eq!(reviewing(review(20, APPLY)).types("⎋⏎").sent(), []);
}

#[test]
fn an_enter_typed_before_the_review_was_drawn_commits_nothing() {
    let mut console = Console::new();
    console.bursts("ja⏎").waits(1);
    console
        .take(Msg::Answer(reviewed(review(20, APPLY)).into()))
        .bursts("⏎");
    assert_eq!(console.sent(), [Command::Review(20, APPLY)]);
    console.take(Msg::Drawn).waits(1).types("⏎");
    assert_eq!(console.sent(), [Command::Commit(20, APPLY)]);
}

#[test]
fn a_review_that_was_covered_or_too_small_must_be_drawn_again() {
    assert_eq!(
        reviewing(review(20, APPLY)).types("?").bursts("⎋⏎").sent(),
        []
    );
    let mut console = reviewing(review(20, APPLY));
    console
        .resized(40, 10)
        .shows("too small")
        .types("⏎")
        .waits(1);
    console.take(Msg::Resize((80, 24).into())).bursts("⏎");
    assert_eq!(console.sent(), []);
}

#[test]
fn holding_enter_down_through_an_edit_commits_nothing() {
    let mut console = Console::new();
    let edit = Command::Edit {
        action: 20,
        arguments: json!({"replicas": 30}),
    };
    assert_eq!(console.types("je0⏎").sent(), [edit]);
    console.hears(reviewed(review(20, APPLY)));
    assert_eq!(console.types("⏎⏎⏎").sent(), []);
    assert_eq!(
        console.waits(1).types("⏎").sent(),
        [Command::Commit(20, APPLY)]
    );
}

#[test]
fn a_paste_commits_nothing_whether_or_not_it_is_bracketed() {
    let mut console = reviewing(review(20, APPLY));
    console
        .take(Msg::Input(Input::Paste("\n".into())))
        .take(Msg::Drawn);
    assert_eq!(console.bursts("ok⏎").sent(), []);
}

#[test]
fn a_high_risk_needs_the_name_typed_exactly() {
    let mut console = reviewing(samples::risky(review(20, APPLY)));
    console.types("⏎").shows("Type web first");
    console
        .take(Msg::Input(Input::Paste("web".into())))
        .types("⏎");
    assert_eq!(console.types("we⏎bb⏎").sent(), []);
    assert_eq!(console.types("⌧web⏎").sent(), [Command::Commit(20, APPLY)]);
}

#[test]
fn a_denial_a_stop_stale_data_and_another_approval_each_lock_it() {
    assert_eq!(
        reviewing(samples::denied(review(20, APPLY)))
            .types("⏎")
            .sent(),
        []
    );
    let link = Link::Stale {
        since: samples::ago(1),
        cause: String::new(),
    };
    let mut taken = samples::incidents().remove(1);
    (taken.actions[0].state, taken.actions[0].version) = (ActionState::Verifying, 2);
    for (event, why) in [
        (
            Event::Status(Status {
                stopped: true,
                ..samples::status()
            }),
            "acting is stopped",
        ),
        (
            Event::Status(Status {
                link,
                ..samples::status()
            }),
            "data is stale",
        ),
        (arrival(taken), "is now verifying"),
    ] {
        let mut console = reviewing(review(20, APPLY));
        assert_eq!(console.hears(event).shows(why).types("⏎").sent(), []);
    }
}

#[test]
fn nothing_that_arrives_changes_what_is_committed() {
    let mut console = Console::new();
    console.types("a⎋ja").sent();
    console
        .hears(reviewed(review(10, APPLY)))
        .shows("Preparing");
    console
        .hears(reviewed(review(20, APPLY)))
        .hears(reviewed(review(10, APPLY)));
    console.hears(Answer::Focus(1)).hears(Event::Forget(2));
    assert_eq!(console.types("⏎").sent(), [Command::Commit(20, APPLY)]);
    assert_eq!(
        reviewing(review(20, APPLY))
            .hears(Event::Reset)
            .types("⏎")
            .sent(),
        []
    );
}

#[test]
fn an_own_action_needs_its_arguments_and_a_reason() {
    let mut console = Console::new();
    console.types("o/scale⏎⏎⏎").shows("needs `replicas`").sent();
    console.types("2⏎⏎").shows("needs a reason").types("load⏎");
    let target = Target::new("orders", "Deployment", "worker");
    let (kind, reason) = ("scale_workload".into(), "load".into());
    let arguments = json!({"replicas": 2});
    assert_eq!(
        console.sent(),
        [Command::Propose {
            kind,
            target,
            arguments,
            reason
        }]
    );
}

#[test]
fn quitting_waits_for_a_commit_and_stays_for_its_failure() {
    let quits = |notice| {
        let mut console = reviewing(review(20, APPLY));
        assert!(!console.types("⏎q").effects.contains(&Effect::Quit));
        console
            .hears(Event::Notice(notice))
            .effects
            .contains(&Effect::Quit)
    };
    assert!(quits(Notice::Done("Applied.".into())));
    assert!(!quits(Notice::Failed("The target changed.".into())));
}

#[test]
fn the_journal_undoes_the_selected_line() {
    let mut console = Console::new();
    assert_eq!(
        console.types("4u").sent(),
        [Command::Review(40, Intent::Undo)]
    );
    console.types("⎋").hears(Event::Forget(4));
    assert_eq!(
        console.types("u").sent(),
        [Command::Review(40, Intent::Undo)]
    );
}
