//! Every view, at the smallest size and at a large one.

use std::sync::Arc;

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use serde_json::json;

use super::samples::{self, arrival, review, reviewed};
use super::{Console, clusters, shop};
use crate::console::backend::{Answer, Command};
use crate::console::{theme, view};
use crate::engine::{Event, Link, LogLine, Notice, Status, Stream, Tail, Work};
use crate::incident::{
    ActionType, Decision, FollowUp, Incident, IncidentKind, IncidentState, Intent, Investigation,
    PausedSync, Progress, Quarantine, Target, Usage,
};
use crate::text::Clean;

fn snapshot(name: &str, start: fn() -> Console, scene: fn(&mut Console) -> &mut Console) {
    let screens = [(80, 24), (160, 48)].map(|(columns, lines)| {
        let mut console = start();
        let console = scene(console.resized(columns, lines));
        if let Some(folder) = std::env::var_os("WATCHSTAND_FRAMES") {
            save_frames(console, name, folder.as_ref());
        }
        console.screen()
    });
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, screens.join("\n\n"));
    });
}

/// What a terminal would be sent, for `tests/pictures.py` to draw.
fn save_frames(console: &Console, name: &str, folder: &std::path::Path) {
    for look in ["dark", "light"] {
        let (size, theme) = (console.state.size, theme::load(look, None).unwrap());
        let (blank, mut frame) = (Buffer::empty(size.into()), Buffer::empty(size.into()));
        view::draw(&console.state, &theme, console.ascii, &mut frame);
        let file = std::fs::File::create(folder.join(format!("{name}-{look}-{}.ansi", size.width)));
        let mut terminal = CrosstermBackend::new(file.unwrap());
        terminal.draw(blank.diff(&frame).into_iter()).unwrap();
    }
}

macro_rules! screens {
    ($start:path; $($name:ident: $scene:expr,)*) => {$(
        #[test]
        fn $name() {
            snapshot(stringify!($name), $start, $scene);
        }
    )*};
}

fn linked(link: Link) -> Event {
    Event::Status(Status {
        link,
        ..samples::status()
    })
}

fn with_model() -> Event {
    Event::Status(Status {
        model: Some("qwen3".into()),
        ..samples::status()
    })
}

fn answered<'a>(console: &'a mut Console, keys: &str, text: Result<&str, &str>) -> &'a mut Console {
    let Some(Command::Fetch(document)) = console.types(keys).sent().pop() else {
        panic!("{keys} fetched nothing");
    };
    console.hears(Answer::Document(
        document,
        text.map(Clean::new).map_err(String::from),
    ))
}

pub fn tailing(console: &mut Console, count: usize) -> &mut Console {
    let Some(Command::Tail(request)) = console.types("l").sent().pop() else {
        panic!("no tail was asked for");
    };
    let streams = ["app", "proxy"].map(|name| {
        Arc::new(Stream {
            pod: Target::new("orders", "Pod", "worker-869d-7wn59"),
            container: name.into(),
        })
    });
    let opened = Tail::Streams {
        streams: streams.to_vec(),
        notes: Vec::new(),
    };
    let mut lines: Vec<String> = (0..count)
        .map(|n| format!("INFO order {n} stored"))
        .collect();
    lines.push(format!(
        "{}, so this worker will not start until it is removed",
        samples::LOCK
    ));
    let lines = lines
        .into_iter()
        .map(|text| LogLine {
            at: None,
            stream: streams[0].clone(),
            text,
            readable: None,
            error: None,
        })
        .collect();
    (console.hears(Answer::Log(request.clone(), opened)))
        .hears(Answer::Log(request, Tail::Lines { lines, skipped: 0 }))
}

fn streaming(console: &mut Console) -> &mut Console {
    let usage = |steps, tokens, cost, millis| Usage {
        steps,
        tokens,
        cost,
        millis,
    };
    let arguments = json!({"namespace": "orders", "name": "worker"});
    console
        .hears(with_model())
        .hears(Event::Working(1, Some(Work::Model)));
    for progress in [
        Progress::StepStarted {
            id: "s5".into(),
            tool: "get_changes".into(),
            arguments,
        },
        Progress::ModelText("The lock is on an emptyDir. Did a rollout move it there?".into()),
        Progress::Spent {
            used: usage(1, 2300, 0.02, 4000),
            budget: usage(12, 60_000, 0.5, 120_000),
        },
    ] {
        console.hears(Event::Progress(1, progress));
    }
    console
}

fn troubled(console: &mut Console) -> &mut Console {
    let workload = samples::worker().signal.target;
    console.hears(Event::Status(Status {
        context: "arn:aws:eks:eu-west-1:000000000000:cluster/prod-eu".into(),
        production: true,
        stopped: true,
        scope: vec!["orders".into()],
        link: Link::Stale {
            since: samples::ago(2),
            cause: "The server closed the connection.".into(),
        },
        warnings: vec!["Nodes may not be listed, so node faults are not seen.".into()],
        quarantines: vec![Quarantine {
            workload,
            until: samples::ago(-600),
            reason: "3 restarts did not last.".into(),
        }],
        ..samples::status()
    }))
}

fn answer() -> Incident {
    let error = Some("the server answered 429, three times".into());
    let model = Some(Investigation {
        investigator: "qwen3".into(),
        error,
        ..Investigation::default()
    });
    let question = "Would a restart lose any orders?".into();
    let follow_ups = vec![FollowUp {
        question,
        answer: samples::disputed().model.unwrap(),
        ..FollowUp::default()
    }];
    Incident {
        model,
        follow_ups,
        ..samples::worker()
    }
}

fn past() -> Vec<Arc<Incident>> {
    vec![
        Arc::new(Incident {
            id: 99,
            ..samples::resolved()
        }),
        Arc::new(samples::plain(98, "orders", "worker", 9000)),
    ]
}

fn changed(console: &mut Console, change: fn(&mut Incident)) -> &mut Console {
    let mut incident = Incident {
        actions: Vec::new(),
        state: IncidentState::Diagnosed,
        ..shop::outage()
    };
    change(&mut incident);
    console.types("k").hears(arrival(incident))
}

fn paused() -> Event {
    let paused = vec![PausedSync {
        sync: Target::new("argocd", "Application", "shop"),
        since: samples::ago(4),
        by: "oncall".into(),
        action: 70,
    }];
    let warnings = vec!["Slack is failing: it answered 500.".into()];
    Event::Status(Status {
        paused,
        warnings,
        ..samples::status()
    })
}

screens! { Console::shop;
    outage: |c| c,
    outage_in_full: |c| c.types("⏎"),
    outage_partial: |c| changed(c, |it| it.partial = vec!["The ReplicaSets of shop could not be listed: 500.".into()]),
    outage_silenced: |c| changed(c, |it| (it.state, it.silenced_until) = (IncidentState::Silenced, Some(samples::ago(-50)))),
    outage_ignored: |c| changed(c, |it| (it.state, it.ignored) = (IncidentState::Ignored, Some("the shop is not live yet".into()))),
    outage_closed_by_hand: |c| changed(c, |it| {
        let decision = Decision { by: "oncall".into(), reason: "a load test".into(), ..Decision::default() };
        (it.state, it.dismissed, it.dismissal) = (IncidentState::Closed, true, Some(decision));
    }),
    nothing_found: |c| changed(c, |it| {
        it.signal = crate::incident::Signal { target: shop::deployment("site"), kind: IncidentKind::Requested, since: samples::ago(0), ..Default::default() };
        let (checked, not_checked) = (vec!["its pods".into(), "its log".into()], vec!["its metrics: there is no Prometheus".into()]);
        (it.diagnosed_through, it.rules) = (None, Some(Investigation { found_nothing: true, checked, not_checked, ..Investigation::default() }));
    }),
    investigating: |c| {
        changed(c, |it| (it.state, it.rules, it.signal.message) = (IncidentState::Investigating, None, Clean::new("cart logs errors"))).hears(Event::Working(7, Some(Work::Rules)))
    },
    sync_paused: |c| c.hears(paused()),
    steps: |c| c.types("⏎G⏎"),
    change_of_an_incident: |c| c.types("⏎⏎"),
    review_of_a_plan: |c| c.types("a").hears(reviewed(shop::review())),
    note: |c| c.types("#The password is in the vault"),
    closing: |c| c.types("C⏎"),
    form: |c| {
        let form = crate::actions::Form { line: "replicas=3".into(), today: "2 replicas".into() };
        c.types("o/scale⏎⏎").hears(Answer::Form(ActionType::ScaleWorkload, shop::deployment("cache"), form))
    },
    workloads: |c| c.in_workloads(),
    pods: |c| c.in_workloads().types("⏎"),
    map: |c| c.in_workloads().types("M"),
    changes: |c| c.in_changes(),
    merged_log: |c| c.in_logs(),
    log_errors: |c| c.in_logs().types("E"),
    raw_log: |c| c.in_logs().types("J"),
    snoozed: |c| changed(c, |it| (it.state, it.snoozed_until) = (IncidentState::Snoozed, Some(samples::ago(-50)))),
}

screens! { clusters::two;
    two_clusters: |c| c.types("j"),
}

screens! { Console::empty;
    connecting: |c| c,
    loading: |c| c.hears(linked(Link::Loading)),
    all_quiet: |c| c.hears(linked(Link::Live)),
    no_cluster: |c| c.hears(linked(Link::Failed("There is no kubeconfig. Try `watchstand demo`.".into()))),
    empty_journal: |c| c.types("4"),
    empty_diff: |c| c.types("2"),
    empty_lint: |c| c.types("3"),
    empty_workloads: |c| c.types("5"),
    empty_changes: |c| c.types("6"),
    no_feedback: |c| c.types("B"),
}

screens! { Console::new;
    incident: |c| c,
    incident_in_ascii: |c| { c.ascii = true; c },
    incident_with_no_action: |c| c.types("/thumb⏎"),
    incident_resolved: |c| c.types("G").hears(Event::Notice(Notice::Done("Wrote incident-4.md".into()))),
    queue_zoomed: |c| c.types("z"),
    model_streaming: |c| streaming(c).waits(7),
    hint_queued: |c| streaming(c).types("iLook at the volume⏎"),
    model_disagrees: |c| c.hears(with_model()).hears(samples::calibration()).hears(arrival(samples::disputed())),
    model_failed_and_answered: |c| c.hears(with_model()).hears(arrival(answer())),
    production_in_trouble: troubled,
    warnings: |c| troubled(c).types("W"),
    evidence: |c| c.types("⏎⏎"),
    evidence_with_chart: |c| c.types("⏎j⏎"),
    snooze: |c| c.types("s"),
    feedback: |c| c.types("-It was the lock"),
    ask: |c| c.hears(with_model()).types("iIs it the volume?"),
    no_match: |c| c.types("/nothing like it"),
    review_loading: |c| c.types("a"),
    review_of_a_change: |c| c.types("ja").hears(reviewed(review(20, Intent::Apply))),
    review_of_a_high_risk: |c| c.types("ja").hears(reviewed(samples::risky(review(20, Intent::Apply)))).types("we"),
    review_denied: |c| c.types("ja").hears(reviewed(samples::denied(review(20, Intent::Apply)))),
    review_of_an_undo: |c| c.types("Gu").hears(reviewed(review(40, Intent::Undo))),
    refusal: |c| c.types("xThe lock is needed for the inquiry"),
    edit_with_a_mistake: |c| c.types("jex⏎"),
    own_action: |c| c.types("o"),
    command_line: |c| c.types(":"),
    describe: |c| answered(c, "d", Ok("Name: worker\nContainers:\n  app:\n    Image: worker:1.5")),
    yaml: |c| answered(c, "y]", Ok("kind: Pod\nmetadata:\n  name: worker-869d-7wn59")),
    events_forbidden: |c| answered(c, "v", Err("You may not list events in orders.")),
    prompts: |c| answered(c, "P", Ok("# System\nYou investigate one incident.")),
    log: |c| tailing(c, 60).types("/order 5⏎"),
    timeline: |c| c.hears(Answer::Earlier(1, past())).types("t"),
    history: |c| c.types("H").hears(Answer::Found(past())),
    past_incident: |c| c.types("H").hears(Answer::Found(past())).types("⏎"),
    journal: |c| c.types("4"),
    action: |c| c.types("4⏎"),
    reliability: |c| c.hears(samples::calibration()).types("B"),
    diff: |c| c.hears(samples::diff()).types("2j"),
    diff_unreadable: |c| c.hears(Answer::Diff { source: "notes.txt".into(), report: Err("This is not a diff.".into()) }).types("2"),
    lint: |c| c.hears(samples::lint()).types("3"),
    lint_fix: |c| {
        let preview = Ok("-Reply as {\"answer\"\n+Reply as \\{\"answer\"".into());
        c.hears(samples::lint()).types("3f").hears(Answer::FixPreview("shop/prompts/answer.st".into(), preview))
    },
    help: |c| c.types("?"),
}
