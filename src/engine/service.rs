//! Connects, reconnects and switches clusters, and passes each command to whoever obeys it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::outbox::Outbox;
use super::panes::Panes;
use super::shift::Shift;
use super::{
    Command, Error, Event, Ground, Handle, Link, Listener, Notice, Session, Setup, Status, Tail,
};
use crate::store::Store;
use crate::telemetry::Webhook;
use crate::{cluster, text};

const CHANNEL_SIZE: usize = 256;
const RECONNECT_AFTER: Duration = Duration::from_secs(5);

/// Starts the engine. It runs until the handle is dropped, and takes alerts from `webhook` for the first cluster.
pub fn start(setup: Setup, webhook: Option<Webhook>) -> Handle {
    let (commands, inbox) = mpsc::channel(CHANNEL_SIZE);
    let (sender, events) = mpsc::channel(CHANNEL_SIZE);
    let outbox = Arc::new(Outbox::default());
    let listener: Listener = Arc::new({
        let outbox = outbox.clone();
        move |event| outbox.push(event)
    });
    tokio::spawn(async move {
        let mut service = Service {
            panes: Panes::start(&setup, &listener),
            setup,
            listener,
            store: Arc::default(),
            connection: None,
            webhook: Arc::new(webhook.into()),
        };
        service.connect();
        tokio::select! {
            () = outbox.deliver(sender) => {}
            () = service.serve(inbox) => {}
        }
    });
    Handle { commands, events }
}

struct Service {
    setup: Setup,
    listener: Listener,
    panes: Panes,
    /// Opened once, so that the demo's lasts through a change of scope.
    store: Arc<Mutex<Option<Store>>>,
    connection: Option<Connection>,
    webhook: Arc<Mutex<Option<Webhook>>>,
}

struct Connection {
    state: Arc<Mutex<Reach>>,
    _ends_it: DropGuard,
}

enum Reach {
    /// With the commands that wait for it.
    Trying(Vec<Command>),
    Failed(String),
    Running(Arc<Shift>),
}

impl Service {
    async fn serve(&mut self, mut inbox: mpsc::Receiver<Command>) {
        while let Some(command) = inbox.recv().await {
            let obeyed = match self.panes.offer(command) {
                None => Ok(()),
                Some(Command::SwitchContext(name)) => self.switch_context(name),
                Some(Command::SwitchNamespaces(names)) => {
                    self.setup.options.namespaces = names;
                    self.connect();
                    Ok(())
                }
                Some(Command::SetStopped(stopped)) => self.set_stopped(stopped),
                Some(command) => {
                    self.pass_on(command);
                    Ok(())
                }
            };
            if let Err(error) = obeyed {
                (self.listener)(Event::Notice(Notice::failed(error)));
            }
        }
    }

    fn contexts(&self) -> Vec<String> {
        match self.setup.ground {
            Ground::Live => {
                cluster::contexts(self.setup.options.kubeconfig.as_deref()).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn switch_context(&mut self, name: String) -> Result<(), Error> {
        let known = self.contexts();
        if !known.contains(&name) {
            let choices = if known.is_empty() {
                "there are none here".to_owned()
            } else {
                format!("choose from {}", known.join(", "))
            };
            return Err(Error::Refused(format!(
                "there is no context {name}; {choices}"
            )));
        }
        self.setup.options.context = Some(name);
        self.setup.options.namespaces.clear();
        self.connect();
        Ok(())
    }

    /// It works with no cluster, and is in force before the next command is read.
    fn set_stopped(&self, stopped: bool) -> Result<(), Error> {
        let saved = shared_store(&self.store, &self.setup)?.set_stopped(stopped);
        if let Some(Reach::Running(shift)) = self
            .connection
            .as_ref()
            .map(|connection| connection.state.lock())
            .as_deref()
        {
            shift.report_status(false);
        }
        saved?;
        let said = if stopped {
            "All acting is stopped until it is armed again."
        } else {
            "Acting is armed again."
        };
        (self.listener)(Event::Notice(Notice::Done(said.into())));
        Ok(())
    }

    fn pass_on(&self, command: Command) {
        let Some(connection) = &self.connection else {
            return;
        };
        match &mut *connection.state.lock() {
            Reach::Running(shift) => shift.accept(command),
            Reach::Trying(waiting) if waiting.len() < CHANNEL_SIZE => waiting.push(command),
            Reach::Trying(_) => turn_down(command, "still connecting".into(), &self.listener),
            Reach::Failed(why) => turn_down(command, why.clone(), &self.listener),
        }
    }

    /// Leaves the current cluster, if any, and tries the one in the setup until it answers.
    fn connect(&mut self) {
        if self.connection.take().is_some() {
            (self.listener)(Event::Reset);
        }
        let over = CancellationToken::new();
        let state = Arc::new(Mutex::new(Reach::Trying(Vec::new())));
        self.connection = Some(Connection {
            state: state.clone(),
            _ends_it: over.clone().drop_guard(),
        });
        // Nothing from a cluster that was left reaches the screen.
        let listener: Listener = Arc::new({
            let (listener, over) = (self.listener.clone(), over.clone());
            move |event| {
                if !over.is_cancelled() {
                    listener(event);
                }
            }
        });
        let (setup, store, webhook) =
            (self.setup.clone(), self.store.clone(), self.webhook.clone());
        let context = text::clean(setup.options.context.as_deref().unwrap_or_default());
        let settings = setup.settings(&context);
        let mut status = Status {
            context,
            production: settings.production,
            mode: settings.policy.mode,
            model: setup.config.llm.model.clone(),
            contexts: self.contexts(),
            ..Status::default()
        };
        listener(Event::Status(status.clone()));

        tokio::spawn(over.clone().run_until_cancelled_owned(async move {
            let session = loop {
                let opened = async {
                    Session::on(
                        &setup,
                        setup.connect().await?,
                        &shared_store(&store, &setup)?,
                        listener.clone(),
                    )
                };
                let why = match opened.await {
                    Ok(session) => break session,
                    Err(error) => text::clean(&error.to_string()),
                };
                if status.link != Link::Failed(why.clone()) {
                    status.link = Link::Failed(why.clone());
                    listener(Event::Status(status.clone()));
                }
                if let Reach::Trying(waiting) =
                    std::mem::replace(&mut *state.lock(), Reach::Failed(why.clone()))
                {
                    waiting
                        .into_iter()
                        .for_each(|command| turn_down(command, why.clone(), &listener));
                }
                tokio::time::sleep(RECONNECT_AFTER).await;
            };
            let shift = Shift::begin(session, status, over);
            if let Some(webhook) = webhook.lock().take() {
                receive_alerts(webhook, &shift);
            }
            if let Reach::Trying(waiting) =
                std::mem::replace(&mut *state.lock(), Reach::Running(shift.clone()))
            {
                waiting
                    .into_iter()
                    .for_each(|command| shift.accept(command));
            }
        }));
    }
}

fn shared_store(slot: &Mutex<Option<Store>>, setup: &Setup) -> Result<Store, Error> {
    let mut slot = slot.lock();
    let store = slot.take().map_or_else(|| setup.open_store(), Ok)?;
    Ok(slot.insert(store).clone())
}

/// Answers with the event that the front end is waiting for.
fn turn_down(command: Command, why: String, tell: &Listener) {
    match command {
        Command::Select(_) | Command::StopTail => {}
        Command::Review(..) | Command::Edit { .. } | Command::Propose { .. } => {
            tell(Event::Review(Err(why)))
        }
        Command::Fetch(document) => tell(Event::Document(document, Err(why))),
        Command::Tail(request) => tell(Event::Log(request, Tail::Ended(why))),
        _ => tell(Event::Notice(Notice::Failed(why))),
    }
}

/// It outlives the shift, so that alerts are still stored for their own cluster after a switch.
fn receive_alerts(webhook: Webhook, shift: &Arc<Shift>) {
    let (store, cluster, shift) = (
        shift.session.store.clone(),
        shift.session.cluster.clone(),
        Arc::downgrade(shift),
    );
    tokio::spawn(webhook.serve(move |alerts| {
        let stored = store
            .receive_alerts(&alerts, cluster.now())
            .map_err(|error| error.to_string());
        if let Some(shift) = shift.upgrade() {
            shift.wake_detection.notify_one();
        }
        std::future::ready(stored)
    }));
}
