//! What keys, clicks and events do, outside a review.

use std::time::Duration;

use ratatui::style::Modifier;

use super::Console;
use super::samples::{self, arrival};
use super::screens::tailing;
use crate::console::backend::{Answer, Command, DiffInput};
use crate::console::state::Content;
use crate::console::update::{Effect, Input, Mouse, Msg, next_change};
use crate::engine::{Event, Tail, Work};
use crate::incident::{Incident, IncidentState, Target};

fn outage() -> Incident {
    let mut incident = samples::plain(9, "edge", "proxy", 2);
    (incident.signal.impact.failing, incident.state) = (30, IncidentState::AwaitingApproval);
    incident.signal.effect = crate::incident::Effect::Down;
    incident
}

fn mouse(console: &mut Console, gesture: Mouse, x: u16, y: u16) -> &mut Console {
    console.take(Msg::Input(Input::Mouse(gesture, (x, y).into())))
}

#[test]
fn the_selection_takes_the_top_at_first_and_then_keeps_to_its_incident() {
    let acknowledged = |console: &mut Console| console.hears(arrival(outage())).types("A").sent();
    assert_eq!(acknowledged(&mut Console::new()), [Command::Acknowledge(9)]);
    assert_eq!(
        acknowledged(Console::new().waits(60)),
        [Command::Acknowledge(1)]
    );
    assert_eq!(
        acknowledged(Console::new().types("j")),
        [Command::Acknowledge(2)]
    );
}

#[test]
fn an_incident_that_leaves_stays_until_the_selection_moves() {
    let mut console = Console::new();
    console.types("j").hears(Event::Forget(2));
    assert_eq!(console.types("R").sent(), [Command::WriteReport(2)]);
    assert!(!console.types("g").screen().contains("storefront"));
}

#[test]
fn a_refusal_keeps_the_action_that_it_was_opened_for() {
    let mut console = Console::new();
    console
        .types("xno")
        .hears(arrival(outage()))
        .hears(Answer::Focus(2));
    let reason = "no".into();
    assert_eq!(
        console.types("⏎").sent(),
        [Command::Refuse { action: 10, reason }]
    );
}

#[test]
fn a_key_with_nothing_to_work_on_says_why() {
    let mut console = Console::new();
    console.types("u").shows("Nothing here can be undone");
    console.types("i").shows("Asking needs a model");
    assert_eq!(
        console.types("Ga").shows("No proposal is waiting").sent(),
        []
    );
}

#[test]
fn evidence_opens_with_exactly_its_quote_highlighted() {
    let mut console = Console::new();
    let cells = console.types("⏎⏎").buffer().content;
    let marked = cells
        .iter()
        .filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(
        marked.map(|cell| cell.symbol()).collect::<String>(),
        samples::LOCK
    );
    assert!(
        console
            .types("c")
            .effects
            .contains(&Effect::Copy(samples::LOCK.into()))
    );
}

#[test]
fn dropped_evidence_is_struck_out() {
    let cells = Console::new()
        .hears(arrival(samples::disputed()))
        .resized(160, 48)
        .buffer()
        .content;
    let struck = cells
        .iter()
        .filter(|cell| cell.modifier.contains(Modifier::CROSSED_OUT));
    let struck: String = struck.map(|cell| cell.symbol()).collect();
    assert_eq!(struck, "\"disk full\"delete_namespace Namespace/orders");
}

#[test]
fn every_line_of_the_findings_can_be_reached() {
    let mut incident = samples::worker();
    incident.rules.as_mut().unwrap().ruled_out = (0..30).map(|n| format!("rival {n}")).collect();
    let mut console = Console::new();
    console
        .hears(arrival(incident))
        .types("⏎")
        .types(&"j".repeat(50))
        .shows("rival 29");
    console
        .types(&"k".repeat(50))
        .shows("Cause    The worker")
        .types("⏎")
        .shows("s3 get_logs");
}

#[test]
fn a_proposal_rings_once_and_shows_in_the_title() {
    let mut console = Console::new();
    console
        .waits(60)
        .hears(arrival(outage()))
        .waits(60)
        .hears(arrival(outage()));
    let title = Effect::Title("(1 down, 3 awaiting approval) watchstand prod-eu".into());
    assert_eq!(console.effects, [Effect::Bell, title]);
}

#[test]
fn only_visible_work_asks_for_frames() {
    let mut console = Console::new();
    let pause = |console: &mut Console| next_change(&console.state);
    assert_eq!(
        pause(console.hears(Event::Working(2, Some(Work::Model)))),
        Duration::from_secs(30)
    );
    assert!(pause(console.types("j")) < Duration::from_secs(1));
    assert_eq!(
        pause(console.hears(Event::Working(2, None))),
        Duration::from_secs(30)
    );
}

#[test]
fn a_log_follows_until_it_is_scrolled_and_stops_when_left() {
    let mut console = Console::new();
    tailing(&mut console, 9_999)
        .shows("following")
        .types("/order 5000 ⏎")
        .shows("order 5001 stored");
    let Some(Content::Log(log)) = console.state.content() else {
        panic!()
    };
    let request = log.request.clone();
    let lines = vec![
        crate::engine::LogLine {
            text: "newer".into(),
            ..log.lines[0].clone()
        };
        100
    ];
    console.hears(Answer::Log(
        request.clone(),
        Tail::Lines { lines, skipped: 0 },
    ));
    console.shows("order 5001 stored").types("G").shows("newer");
    assert!(
        !console
            .types("m")
            .shows("order 5000")
            .screen()
            .contains("newer")
    );

    let previous = crate::engine::TailRequest {
        target: Target::new("orders", "Pod", "worker-869d-7wn59"),
        container: Some("proxy".into()),
        previous: true,
    };
    assert_eq!(
        console.types("]]p").sent(),
        [Command::StopTail, Command::Tail(previous)]
    );
    assert_eq!(console.types("⎋").sent(), [Command::StopTail]);
}

#[test]
fn typed_commands_reach_the_engine() {
    let object = |namespace, kind, name| Command::Investigate(Target::new(namespace, kind, name));
    for (keys, command) in [
        (
            ":ns a, b⏎",
            Command::SwitchNamespaces(vec!["a".into(), "b".into()]),
        ),
        (":ns all⏎", Command::SwitchNamespaces(Vec::new())),
        (":ct⇥s⇥⏎", Command::SwitchContext("staging".into())),
        ("#seen⏎", Command::Note(1, "seen".into())),
        ("C⏎known⏎", Command::Close(1, "known".into())),
        (":c staging⏎", Command::SwitchContext("staging".into())),
        (
            ":inv deploy/web⏎",
            object("storefront", "Deployment", "web"),
        ),
        (
            ":investigate svc/db -n data⏎",
            object("data", "Service", "db"),
        ),
        (
            ":investigate data/sts/db⏎",
            object("data", "StatefulSet", "db"),
        ),
        (":investigate po/other⏎", object("orders", "Pod", "other")),
        (
            ":diff 'a b.diff'⏎",
            Command::LoadDiff(DiffInput::File("a b.diff".into())),
        ),
        (":diff⏎", Command::LoadDiff(DiffInput::Configured)),
        (":lint my app⏎", Command::LoadLint("my app".into())),
        (
            ":lift⏎",
            Command::LiftQuarantine(samples::worker().signal.target),
        ),
        ("!", Command::SetStopped(true)),
        (":arm⏎", Command::SetStopped(false)),
        ("s⏎", Command::Snooze(1, Duration::from_secs(3600))),
        (
            "s03:00⏎",
            Command::Snooze(1, Duration::from_secs(24 * 3600 - 12 * 60)),
        ),
        (
            "-stale⏎",
            Command::Feedback {
                incident: 1,
                right: false,
                note: "stale".into(),
            },
        ),
    ] {
        assert_eq!(Console::new().types(keys).sent(), [command], "{keys}");
    }
}

#[test]
fn a_bad_command_keeps_its_text_and_a_good_one_can_be_recalled() {
    let mut console = Console::new();
    console
        .types(":thme dark⏎")
        .shows("Did you mean :theme?")
        .shows(":thme dark");
    console.types("⌧theme dark⏎:↑⏎:q⏎");
    let theme = Effect::LoadTheme("dark".into());
    console
        .effects
        .retain(|effect| !matches!(effect, Effect::Send(command) if command.is_upkeep()));
    assert_eq!(console.effects, [theme.clone(), theme, Effect::Quit]);
}

#[test]
fn a_paste_is_a_diff_in_its_tab_and_never_keys() {
    let paste = || Msg::Input(Input::Paste("xq\n".into()));
    let mut console = Console::new();
    assert_eq!(console.take(paste()).shows("paste was ignored").effects, []);
    let load = Command::LoadDiff(DiffInput::Pasted("xq\n".into()));
    assert_eq!(console.types("2").take(paste()).sent(), [load]);
}

#[test]
fn a_fix_is_applied_only_after_its_preview() {
    let path = || std::path::PathBuf::from("shop/prompts/answer.st");
    let mut console = Console::new();
    console.hears(samples::lint()).types("3e");
    assert_eq!(
        console.effects,
        [Effect::Edit {
            path: path(),
            line: 2
        }]
    );
    assert_eq!(console.types("f⏎").sent(), [Command::PreviewFix(path())]);
    console
        .hears(Answer::FixPreview(path(), Ok("+x".into())))
        .waits(1);
    assert_eq!(console.types("⏎").sent(), [Command::ApplyFix(path())]);
}

#[test]
fn the_mouse_selects_scrolls_and_changes_tabs() {
    let mut console = Console::new();
    mouse(&mut console, Mouse::Click, 5, 4).shows("storefront/Deployment/web");
    mouse(&mut console, Mouse::WheelUp, 5, 4).shows("orders/Deployment/worker");
    mouse(&mut console, Mouse::Click, 48, 1).shows("approved by oncall");
}

#[test]
fn ascii_leaves_nothing_else_in_our_own_glyphs() {
    let mut console = Console::new();
    console.ascii = true;
    console
        .hears(arrival(samples::plain(2, "storefront", "web", 9)))
        .hears(Event::Forget(5))
        .hears(samples::diff())
        .hears(samples::lint());
    console
        .hears(samples::calibration())
        .hears(arrival(samples::disputed()));
    for keys in ["", "t", "⎋?", "B", "2", "3", "4", "5", "6", "1Gs"] {
        let screen = console.types(keys).screen();
        assert!(screen.is_ascii(), "{screen}");
    }
}

#[test]
fn a_new_grave_incident_rings_with_no_proposal_and_a_minor_one_does_not() {
    let rings = |incident| {
        Console::new()
            .waits(60)
            .hears(arrival(incident))
            .effects
            .contains(&Effect::Bell)
    };
    assert!(rings(Incident {
        state: IncidentState::Diagnosed,
        ..outage()
    }));
    assert!(!rings(Incident {
        state: IncidentState::Ignored,
        ..outage()
    }));
    assert!(!rings(samples::plain(9, "edge", "proxy", 2)));
}

#[test]
fn a_victim_has_no_line_and_leads_to_its_cause() {
    let mut console = Console::new();
    assert_eq!(
        console.hears(Answer::Focus(5)).types("A").sent(),
        [Command::Acknowledge(2)]
    );
    assert_eq!(
        console.types("g/eu-west⏎A").shows("1 of 4").sent(),
        [Command::Acknowledge(2)]
    );
}

#[test]
fn a_denied_proposal_is_not_offered_for_approval() {
    let mut incident = samples::worker();
    (incident.state, incident.actions[0].state) = (
        IncidentState::Diagnosed,
        crate::incident::ActionState::Denied,
    );
    let screen = Console::new()
        .hears(arrival(incident))
        .shows("a why denied")
        .screen();
    assert!(!screen.contains("a review"), "{screen}");
}

#[test]
fn rules_that_do_not_know_do_not_disagree() {
    let mut incident = samples::disputed();
    incident.rules.as_mut().unwrap().findings[0].category = crate::incident::Category::Unknown;
    assert!(
        !Console::new()
            .hears(arrival(incident))
            .resized(160, 48)
            .screen()
            .contains("disagree")
    );
}

#[test]
fn the_quote_and_the_change_are_each_said_once() {
    let mut incident = super::shop::outage();
    let finding = &mut incident.rules.as_mut().unwrap().findings[0];
    finding.hypothesis = "Deployment/cache wants a password: “NOAUTH Authentication required”. It began with a rollout, which changed args (added: --requirepass).".into();
    let screen = Console::new()
        .hears(arrival(incident))
        .shows("wants a password. 0.85")
        .screen();
    assert_eq!(
        (
            screen.matches("NOAUTH").count(),
            screen.matches("added: --requirepass").count()
        ),
        (1, 1),
        "{screen}"
    );
}
