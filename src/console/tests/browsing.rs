//! Workloads, changes, merged logs, and the user's own commands.

use serde_json::json;

use super::shop::{self, deployment};
use super::{Console, samples};
use crate::console::backend::{Answer, Command};
use crate::console::keymap::Keymap;
use crate::console::update::{Effect, Program};
use crate::engine::{Condition, Document, Event, Link, Status, TailRequest};
use crate::incident::Target;
use crate::policy::Mode;

#[test]
fn keys_follow_the_workload_the_pod_and_the_container() {
    let mut console = Console::shop();
    assert_eq!(
        console.in_workloads().types("d⎋").sent(),
        [Command::Fetch(Document::Describe(deployment("cart")))]
    );
    let pod = Target::new("shop", "Pod", "cart-5d-x1");
    assert_eq!(
        console.types("⏎y⎋").sent(),
        [Command::Fetch(Document::Yaml(pod.clone()))]
    );
    let request = TailRequest {
        target: pod,
        container: Some("proxy".into()),
        previous: false,
    };
    assert_eq!(console.types("jj⏎").sent(), [Command::Tail(request)]);
    console.types("⎋⎋").sent();
    assert_eq!(
        console.types("i").shows("┌ Incidents").sent(),
        [Command::Investigate(deployment("cart"))]
    );
}

#[test]
fn workloads_are_listed_only_while_they_are_wanted() {
    let mut console = Console::shop();
    let surveys = |console: &mut Console| {
        let asked = console.effects.drain(..).filter_map(|effect| match effect {
            Effect::Send(Command::Survey(wanted)) => Some(wanted),
            _ => None,
        });
        asked.collect::<Vec<_>>()
    };
    assert_eq!(
        surveys(console.types("jk5j1:⎋")),
        [true, false, true, false]
    );
}

#[test]
fn the_last_of_ten_thousand_workloads_can_be_reached_filtered_and_completed() {
    let rows = (0..10_000).map(|n| shop::row(&format!("app-{n:04}"), Condition::Ready));
    let mut console = Console::new();
    console
        .types("5")
        .hears(Answer::Workloads(rows.collect()))
        .types("G")
        .shows("▶shop/app-9999");
    console
        .types(":workloads app-777⏎")
        .shows("10 of 10000")
        .shows("▶shop/app-7770");
    assert_eq!(
        console.types(":inv deploy/app-4242⇥⏎").sent(),
        [Command::Investigate(deployment("app-4242"))]
    );
}

#[test]
fn a_revert_goes_to_a_review_and_needs_the_earlier_values() {
    let mut console = Console::shop();
    let revert = Command::Propose {
        kind: "revert_change".into(),
        target: deployment("cache"),
        arguments: json!({"change": 41}),
        reason: "Revert change 41".into(),
    };
    assert_eq!(
        console
            .in_changes()
            .types("u⏎")
            .shows("Preparing the review")
            .sent(),
        [revert]
    );
    assert_eq!(console.types("⎋ju").shows("are not known").sent(), []);
}

#[test]
fn the_log_of_a_quiet_cause_is_its_victims_and_can_be_narrowed() {
    let mut console = Console::shop();
    console
        .in_logs()
        .shows("Deployment/cart · 2 pods")
        .shows("y2 03:01:00 INFO order 1 stored");
    assert!(
        !console
            .types("]")
            .shows("cart-5d-x1 · app")
            .screen()
            .contains("order 1 stored")
    );
    console
        .types("]]E")
        .shows("×4 ERROR order 9: NOAUTH")
        .types("EJ")
        .shows(r#"{"level":"info""#);
}

fn with_shell(status: Status) -> Console {
    let config = "[[command]]\nname = 'shell'\nkey = 'S'\nrun = ['kubectl', '--context={context}', 'exec', '{pod}', '-c', '{container}']";
    let mut console = Console::shop();
    console.state.keymap = Keymap::new(&toml::from_str(config).unwrap()).unwrap();
    console.hears(Event::Status(status));
    console
}

#[test]
fn an_own_command_is_filled_in_and_never_runs_read_only_or_on_a_recording() {
    let words = [
        "kubectl",
        "--context=prod-eu",
        "exec",
        "cart-5d-x1",
        "-c",
        "app",
    ]
    .map(String::from)
    .into();
    let run = Effect::Run(Program { words, wait: false });
    let runs = |console: &mut Console| console.in_workloads().types("S").effects.contains(&run);
    assert!(runs(&mut with_shell(samples::status())));
    assert!(!runs(&mut with_shell(Status {
        mode: Mode::Observe,
        ..samples::status()
    })));
    assert!(!runs(&mut with_shell(Status {
        link: Link::Recording,
        ..samples::status()
    })));
    with_shell(samples::status())
        .types("S")
        .shows("needs a pod");
}

#[test]
fn a_name_that_is_not_plain_never_reaches_an_own_command() {
    for pod in ["--help", "a;b", "$(x)"] {
        let mut incident = samples::worker();
        incident.signal.pods = vec![pod.into()];
        let mut console = with_shell(samples::status());
        console
            .hears(samples::arrival(incident))
            .types("/worker⏎S")
            .shows("not a plain name");
    }
}
