//! Random keys, pastes, clicks, resizes and events, from fixed seeds.

use std::sync::Arc;

use fastrand::Rng;

use super::samples::{self, arrival, reviewed};
use super::{Console, shop};
use crate::console::backend::{Answer, Command};
use crate::console::keymap::{Key, TABLE};
use crate::console::update::{Input, Mouse, Msg};
use crate::engine::{Condition, Event, LogLine, Stream, Tail, Work};
use crate::incident::{ActionId, Intent};
use crate::text::Clean;

const AWKWARD: &str = "a\n\r界e\u{301}👩‍💻\t\u{202e}ﾊﾟ web\n";

fn input(random: &mut Rng) -> Input {
    let at = (random.u16(0..130), random.u16(0..45)).into();
    match random.u8(0..20) {
        0 => Input::Paste(AWKWARD.repeat(random.usize(0..20))),
        1 => Input::Mouse(
            random
                .choice([Mouse::Click, Mouse::WheelUp, Mouse::WheelDown])
                .unwrap(),
            at,
        ),
        2 => Input::Key(
            random
                .choice([Key::Backspace, Key::Char('界'), Key::Ctrl('w')])
                .unwrap(),
        ),
        3..=5 => Input::Key(Key::Enter),
        6 => Input::Key(Key::Esc),
        7 | 8 => Input::Key(Key::Char(random.choice(['a', 'u', '1']).unwrap())),
        _ => Input::Key(
            *random
                .choice(random.clone().choice(TABLE).unwrap().keys)
                .unwrap(),
        ),
    }
}

fn unprompted(random: &mut Rng) -> Msg {
    match random.u8(0..11) {
        9 => Answer::Workloads(
            [
                shop::row("cart", Condition::Ready),
                shop::row(AWKWARD, Condition::Failing),
            ]
            .into(),
        )
        .into(),
        10 => {
            let changes = crate::incident::Changes {
                changes: vec![shop::change()],
                ..Default::default()
            };
            Answer::Changes {
                context: "prod-eu".into(),
                changes,
                inferred: true,
            }
            .into()
        }
        0 => Event::Forget(random.i64(1..6)).into(),
        1 => Event::Working(1, random.choice([None, Some(Work::Model)]).unwrap()).into(),
        2 => Answer::Focus(random.i64(1..6)).into(),
        3 => arrival(samples::disputed()).into(),
        4 => samples::diff().into(),
        5 => samples::lint().into(),
        6 if random.u8(0..10) == 0 => Event::Reset.into(),
        _ => arrival(random.choice(samples::incidents()).unwrap()).into(),
    }
}

fn answer(command: Command, random: &mut Rng) -> Option<Answer> {
    Some(match command {
        Command::Review(id, intent) => {
            let kinds = [
                |review| review,
                |review| review,
                samples::risky,
                samples::denied,
            ];
            reviewed(random.choice(kinds).unwrap()(samples::review(id, intent)))
        }
        Command::Fetch(document) => Answer::Document(document, Ok(Clean::new(&AWKWARD.repeat(30)))),
        Command::Tail(request) => Answer::Log(
            request,
            Tail::Lines {
                lines: vec![
                    LogLine {
                        at: None,
                        stream: Arc::new(Stream {
                            pod: Default::default(),
                            container: AWKWARD.into()
                        }),
                        text: AWKWARD.repeat(9),
                        readable: Some(AWKWARD.into()),
                        error: Some("".into())
                    };
                    30
                ],
                skipped: 2,
            },
        ),
        Command::Search(_) => Answer::Found(vec![Arc::new(samples::resolved())]),
        Command::PreviewFix(path) => Answer::FixPreview(path, Ok(AWKWARD.into())),
        _ => return None,
    })
}

/// Judged by the last frame alone, and not by the state that is under test.
fn offers(frame: &str, action: ActionId, intent: Intent) -> bool {
    let does = if intent == Intent::Apply {
        "Enter applies this"
    } else {
        "Enter undoes this"
    };
    frame.contains(does) && frame.contains(&samples::review(action, intent).action.title())
}

#[test]
fn nothing_panics_and_only_enter_on_a_drawn_review_commits() {
    let mut commits = 0;
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        let mut console = Console::new();
        let (mut frame, mut answers) = (String::new(), Vec::new());
        for _ in 0..2000 {
            let msg = match random.u8(0..20) {
                0 if random.u8(0..8) == 0 => {
                    Msg::Resize((random.u16(0..90), random.u16(0..30)).into())
                }
                0 => Msg::Resize((random.u16(80..140), random.u16(24..40)).into()),
                1 | 2 => unprompted(&mut random),
                3..=7 => Msg::Drawn,
                8..=15 if !answers.is_empty() => Msg::Answer(Box::new(answers.remove(0))),
                _ => Msg::Input(input(&mut random)),
            };
            let is_enter = matches!(msg, Msg::Input(Input::Key(Key::Enter)));
            if matches!(msg, Msg::Drawn) {
                frame = console.waits(1).screen();
            }
            for command in console.take(msg).sent() {
                if let Command::Commit(action, intent) = command {
                    assert!(
                        is_enter && offers(&frame, action, intent),
                        "seed {seed}:\n{frame}"
                    );
                    commits += 1;
                }
                answers.extend(answer(command, &mut random));
            }
        }
    }
    assert!(commits > 0, "the run never got as far as a commit");
}
