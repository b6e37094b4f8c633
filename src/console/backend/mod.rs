//! Does the waiting for the screen: it turns commands into requests to the engine or work on files, and brings back what comes of them.

mod feeds;
mod panes;
mod protocol;
mod requests;

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use self::panes::Panes;
pub use self::protocol::{Answer, Command, DiffInput};
use super::update::Msg;
use crate::engine::{Engine, Event, Events, Notice, Setup, Tail};

const CHANNEL_SIZE: usize = 256;
/// With this many answers still to be shown, a log's lines are dropped.
const LOG_BACKLOG: usize = 64;

/// Sends a message to the screen, and never blocks.
type Tell = Arc<dyn Fn(Msg) + Send + Sync>;

/// Dropping it stops the engine.
pub struct Backend {
    pub(super) commands: mpsc::Sender<Command>,
    pub(super) messages: mpsc::Receiver<Msg>,
    /// For the user's own commands, which must reach the same cluster.
    pub(super) kubeconfig: Option<PathBuf>,
}

impl Backend {
    pub fn start(setup: &Setup, engine: Engine, mut events: Events) -> Self {
        let (commands, inbox) = mpsc::channel(CHANNEL_SIZE);
        let (screen, messages) = mpsc::channel(CHANNEL_SIZE);
        let (answer, mut answers) = mpsc::unbounded_channel();
        let tell: Tell = Arc::new(move |message| drop(answer.send(message)));
        let dispatcher = Dispatcher {
            panes: Panes::start(setup, &engine, &tell),
            engine,
            tell,
            tasks: JoinSet::new(),
            tail: None,
            feeds: HashMap::new(),
            graph: feeds::LastGraph::default(),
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
        Self {
            commands,
            messages,
            kubeconfig: setup.options.kubeconfig.clone(),
        }
    }
}

impl Answer {
    fn is_log_lines(&self) -> bool {
        matches!(self, Self::Log(_, Tail::Lines { .. }))
    }
}

struct Dispatcher {
    engine: Engine,
    panes: Panes,
    tell: Tell,
    tasks: JoinSet<()>,
    /// By the kind of command that started each.
    feeds: HashMap<Discriminant<Command>, AbortHandle>,
    graph: feeds::LastGraph,
    tail: Option<AbortHandle>,
}

impl Dispatcher {
    async fn run(mut self, mut inbox: mpsc::Receiver<Command>) {
        while let Some(command) = inbox.recv().await {
            while self.tasks.try_join_next().is_some() {}
            if let Some(command) = self.panes.offer(command) {
                match command {
                    Command::In(context, command) => self.obey(Some(context), *command),
                    command => self.obey(None, command),
                }
            }
        }
    }

    /// Those that must take effect in the order given are done here. Each of the rest has a task, so that a slow one holds up no other.
    fn obey(&mut self, context: Option<String>, command: Command) {
        let kind = discriminant(&command);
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
                    "All acting is stopped, until :arm."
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
            Command::StopTail => return self.stop_tail(),
            Command::Tail(request) => {
                let tail = self.tasks.spawn(async move {
                    let tell = |tail| tell(Answer::Log(request.clone(), tail).into());
                    match engine.browser(context.as_deref()).await {
                        Ok(browser) => browser.tail(&request, tell).await,
                        Err(error) => tell(Tail::Ended(error.to_string())),
                    }
                });
                self.stop_tail();
                self.tail = Some(tail);
                return;
            }
            Command::Select(id) => return self.feed(kind, Some(feeds::incident(engine, id, tell))),
            Command::Survey(wanted) => {
                return self.feed(kind, wanted.then(|| feeds::workloads(engine, tell)));
            }
            Command::Inspect(place) => {
                let graph = self.graph.clone();
                return self.feed(
                    kind,
                    place.map(|place| feeds::object(engine, place, graph, tell)),
                );
            }
            Command::Changes { within, infer } => {
                self.tasks
                    .spawn(feeds::changes(engine, within, infer, tell));
                return;
            }
            command => {
                self.tasks.spawn(async move {
                    let answer = Box::pin(requests::answer(
                        &engine,
                        context.as_deref(),
                        command,
                        &tell,
                    ))
                    .await;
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

    fn stop_tail(&mut self) {
        self.tail.take().inspect(AbortHandle::abort);
    }

    /// Ends the feed of this kind, and starts its successor if there is one.
    fn feed(
        &mut self,
        kind: Discriminant<Command>,
        next: Option<impl Future<Output = ()> + Send + 'static>,
    ) {
        self.feeds.remove(&kind).inspect(AbortHandle::abort);
        self.feeds
            .extend(next.map(|feed| (kind, self.tasks.spawn(feed))));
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
