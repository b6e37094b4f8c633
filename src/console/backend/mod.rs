//! Does the waiting for the screen: it turns commands into requests to the engine or work on files, and brings back what comes of them.

mod panes;
mod protocol;
mod requests;

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use self::panes::Panes;
pub use self::protocol::{Answer, Command, DiffInput};
use super::update::Msg;
use crate::engine::{Engine, Event, Events, Notice, Setup};

const CHANNEL_SIZE: usize = 256;
/// With this many answers still to be shown, a log's lines are dropped.
const LOG_BACKLOG: usize = 64;

/// Sends a message to the screen, and never blocks.
type Tell = Arc<dyn Fn(Msg) + Send + Sync>;

/// Dropping it stops the engine.
pub struct Backend {
    pub(super) commands: mpsc::Sender<Command>,
    pub(super) messages: mpsc::Receiver<Msg>,
}

impl Backend {
    pub fn start(setup: &Setup, engine: Engine, mut events: Events) -> Self {
        let (commands, inbox) = mpsc::channel(CHANNEL_SIZE);
        let (screen, messages) = mpsc::channel(CHANNEL_SIZE);
        let (answer, mut answers) = mpsc::unbounded_channel();
        let tell: Tell = Arc::new(move |message| drop(answer.send(message)));
        let dispatcher = Dispatcher {
            panes: Panes::start(setup, &tell),
            engine,
            tell,
            tasks: JoinSet::new(),
            tail: None,
        };
        tokio::spawn(dispatcher.run(inbox));
        tokio::spawn(async move {
            loop {
                let message = tokio::select! {
                    Some(event) = events.recv() => event.into(),
                    Some(answer) = answers.recv() => answer,
                    else => return,
                };
                let is_flood = answers.len() > LOG_BACKLOG
                    && matches!(&message, Msg::Answer(answer) if answer.is_log_lines());
                if !is_flood && screen.send(message).await.is_err() {
                    return;
                }
            }
        });
        Self { commands, messages }
    }
}

impl Answer {
    fn is_log_lines(&self) -> bool {
        matches!(self, Self::Log(_, crate::engine::Tail::Lines { .. }))
    }
}

struct Dispatcher {
    engine: Engine,
    panes: Panes,
    tell: Tell,
    tasks: JoinSet<()>,
    tail: Option<AbortHandle>,
}

impl Dispatcher {
    async fn run(mut self, mut inbox: mpsc::Receiver<Command>) {
        while let Some(command) = inbox.recv().await {
            while self.tasks.try_join_next().is_some() {}
            if let Some(command) = self.panes.offer(command) {
                self.obey(command);
            }
        }
    }

    /// Those that must take effect in the order given are done here. Each of the rest has a task, so that a slow one holds up no other.
    fn obey(&mut self, command: Command) {
        let (engine, tell) = (self.engine.clone(), self.tell.clone());
        let done = match command {
            Command::SwitchContext(name) => engine
                .switch_contexts(vec![name])
                .map(|()| self.tasks.abort_all()),
            Command::SwitchNamespaces(names) => engine
                .switch_namespaces(names)
                .map(|()| self.tasks.abort_all()),
            Command::SetStopped(stopped) => engine.set_stopped(stopped).map(|sharing| {
                let said = if stopped {
                    "All acting is stopped until it is armed again."
                } else {
                    "Actions are enabled."
                };
                tell(Notice::Done(said.into()).into());
                tokio::spawn(async move {
                    sharing
                        .await
                        .map_err(|error| tell(Notice::failed(error).into()))
                });
            }),
            Command::StopTail => return self.follow(None),
            Command::Tail(request) => {
                let tail = self.tasks.spawn(async move {
                    engine
                        .tail(None, &request, |tail| {
                            tell(Answer::Log(request.clone(), tail).into())
                        })
                        .await;
                });
                return self.follow(Some(tail));
            }
            command => {
                self.tasks.spawn(async move {
                    let answer = Box::pin(requests::answer(&engine, command, &tell)).await;
                    answer
                        .unwrap_or_else(|error| Some(Notice::failed(error).into()))
                        .into_iter()
                        .for_each(&*tell);
                });
                return;
            }
        };
        if let Err(error) = done {
            (self.tell)(Notice::failed(error).into());
        }
    }

    fn follow(&mut self, tail: Option<AbortHandle>) {
        std::mem::replace(&mut self.tail, tail).inspect(AbortHandle::abort);
    }
}

impl From<Event> for Msg {
    fn from(event: Event) -> Self {
        Self::Engine(event.into())
    }
}

impl From<Answer> for Msg {
    fn from(answer: Answer) -> Self {
        Self::Answer(answer.into())
    }
}

impl From<Notice> for Msg {
    fn from(notice: Notice) -> Self {
        Event::Notice(notice).into()
    }
}
