//! The loop that feeds `update`, carries out its effects, and draws when something has changed.

mod editor;
mod input;
mod program;
mod terminal;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use signal_hook::consts::SIGTSTP;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use self::terminal::{Keyboard, Screen};
use super::keymap::Keymap;
use super::state::{Clock, State};
use super::theme::{self, Depth, Theme};
use super::update::{Effect, Msg, next_change, update};
use super::{Error, Launch, view};
use crate::cluster::{LoginEvent, Logins};
use crate::config;
use crate::console::backend::{Backend, Command};

/// Events that come faster than this share a frame. A key never waits for it.
const BETWEEN_FRAMES: Duration = Duration::from_millis(33);
/// How many events may be taken before the keyboard gets another look.
const EVENTS_AT_ONCE: usize = 64;

struct Runtime {
    state: State,
    engine: Backend,
    logins: Logins,
    screen: Screen,
    keyboard: Keyboard,
    signals: Signals,
    settings: config::Console,
    theme: Theme,
    theme_folder: Option<PathBuf>,
    depth: Depth,
    loading_theme: JoinSet<Result<Theme, theme::Error>>,
    drawn_at: Instant,
    draw_at: Instant,
}

struct Signals {
    resize: Signal,
    hangup: Signal,
    terminate: Signal,
    interrupt: Signal,
    resumed: Signal,
}

/// Runs until the operator quits or the terminal goes away. Stdin and stdout must be that terminal.
pub async fn run(launch: Launch, engine: Backend) -> Result<(), Error> {
    let mut runtime = Runtime::start(launch, engine)?;
    loop {
        match runtime.turn().await {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => return Ok(()),
            Err(Error::Terminal(error)) if has_hung_up(&error) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}

fn has_hung_up(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::UnexpectedEof || !io::stdout().is_terminal()
}

impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self {
            resize: signal(SignalKind::window_change())?,
            hangup: signal(SignalKind::hangup())?,
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            resumed: signal(SignalKind::from_raw(signal_hook::consts::SIGCONT))?,
        })
    }
}

impl Runtime {
    fn start(launch: Launch, engine: Backend) -> Result<Self, Error> {
        let Launch {
            settings,
            theme_folder,
            first_tab,
            commands,
            logins,
        } = launch;
        // A slip in a theme or a binding must not keep the operator from their incident.
        let mut problems = Vec::new();
        let keymap = Keymap::new(&settings).unwrap_or_else(|problem| {
            problems.push(format!("Using the default keys: {problem}."));
            Keymap::default()
        });
        let theme = theme::load(&settings.theme, theme_folder.as_deref()).or_else(|problem| {
            problems.push(format!("Using the terminal's colours: {problem}."));
            theme::load("terminal", None)
        });
        let depth = Depth::detect(|name| std::env::var(name).ok());
        let (signals, keyboard) = (Signals::listen()?, Keyboard::open()?);
        let screen = Screen::open(settings.mouse)?;

        let clock = Clock {
            wall: Timestamp::now(),
            zone: TimeZone::system(),
        };
        let mut state = State::new(screen.size()?, clock, keymap, first_tab);
        state.home = std::env::home_dir();
        state.themes = theme::built_in_names().map(String::from).collect();
        state
            .themes
            .extend(theme::user_names(theme_folder.as_deref()));
        if !problems.is_empty() {
            state.complain(problems.join(" "));
        }
        let mut runtime = Self {
            state,
            engine,
            logins,
            screen,
            keyboard,
            signals,
            settings,
            theme: theme.unwrap_or_else(|_| Theme::plain()).at_depth(depth),
            theme_folder,
            depth,
            loading_theme: JoinSet::new(),
            drawn_at: Instant::now(),
            draw_at: Instant::now(),
        };
        for command in commands {
            if let Command::LoadDiff(input) = &command {
                runtime.state.diff.begin(input);
            }
            runtime.state.lint_requested |= matches!(command, Command::LoadLint(_));
            runtime.send(command);
        }
        Ok(runtime)
    }

    async fn turn(&mut self) -> Result<ControlFlow<()>, Error> {
        let mut messages = Vec::new();
        let mut events = Vec::new();
        let signals = &mut self.signals;
        tokio::select! {
            biased;
            _ = signals.hangup.recv() => return Ok(ControlFlow::Break(())),
            _ = signals.terminate.recv() => return Ok(ControlFlow::Break(())),
            _ = signals.interrupt.recv() => return Ok(ControlFlow::Break(())),
            _ = signals.resize.recv() => self.draw_at = Instant::now(),
            _ = signals.resumed.recv() => self.retake()?,
            ready = self.keyboard.ready() => ready?,
            Some(login) = self.logins.next() => self.attend(login).await?,
            () = sleep_until(self.draw_at) => {}
            Some(Ok(loaded)) = self.loading_theme.join_next() => {
                match loaded {
                    Ok(theme) => self.theme = theme.at_depth(self.depth),
                    Err(problem) => self.state.complain(format!("The theme is unchanged: {problem}.")),
                }
                self.draw_at = Instant::now();
            }
            count = self.engine.messages.recv_many(&mut events, EVENTS_AT_ONCE) => {
                if count == 0 {
                    return Err(Error::EngineStopped);
                }
                self.draw_at = self.draw_at.min(self.drawn_at + BETWEEN_FRAMES);
            }
        }
        if !self.screen.is_taken() {
            return Err(Error::EngineStopped);
        }
        // Keys go first, so that they meet the state that the operator saw.
        let inputs = self.keyboard.drain()?;
        let is_due = !inputs.is_empty() || self.draw_at <= Instant::now();
        messages.push(Msg::Clock(Timestamp::now()));
        if is_due {
            messages.push(Msg::Resize(self.screen.size()?));
        }
        messages.extend(inputs.into_iter().map(Msg::Input));
        messages.extend(events);
        let flow = self.deliver(messages).await?;
        if is_due && flow.is_continue() {
            return self.draw().await;
        }
        Ok(flow)
    }

    async fn draw(&mut self) -> Result<ControlFlow<()>, Error> {
        let (state, theme, ascii) = (&self.state, &self.theme, self.settings.ascii);
        self.screen
            .paint(|buffer| view::draw(state, theme, ascii, buffer))?;
        // Whatever was typed until now was typed without seeing this frame.
        let early = self.keyboard.drain()?;
        self.screen.show()?;
        self.drawn_at = Instant::now();
        if early.is_empty() {
            self.draw_at = self.drawn_at + next_change(&self.state);
            return self.deliver(vec![Msg::Drawn]).await;
        }
        self.draw_at = self.drawn_at;
        self.deliver(early.into_iter().map(Msg::Input).collect())
            .await
    }

    async fn deliver(&mut self, messages: Vec<Msg>) -> Result<ControlFlow<()>, Error> {
        for message in messages {
            for effect in update(&mut self.state, message) {
                if self.perform(effect).await?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn perform(&mut self, effect: Effect) -> io::Result<ControlFlow<()>> {
        match effect {
            Effect::Quit => return Ok(ControlFlow::Break(())),
            Effect::Send(command) => self.send(command),
            Effect::Copy(text) => self.screen.copy(&text)?,
            Effect::Title(title) => self.screen.set_title(&title)?,
            Effect::Bell if self.settings.bell => self.screen.ring()?,
            Effect::Bell => {}
            Effect::Redraw => self.screen.take()?,
            Effect::LoadTheme(name) => {
                let folder = self.theme_folder.clone();
                self.loading_theme
                    .spawn_blocking(move || theme::load(&name, folder.as_deref()));
            }
            Effect::Suspend => {
                terminal::release();
                // Unlike a stop, this is ignored where there is no shell to resume us.
                signal_hook::low_level::raise(SIGTSTP)?;
                self.retake()?;
            }
            Effect::Edit { path, line } => self.lend(editor::edit(&path, line)).await?,
            Effect::Run(own) => {
                let kubeconfig = self.engine.kubeconfig.clone();
                self.lend(program::run(&own, kubeconfig.as_deref())).await?;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Gives the terminal to another program until it ends.
    async fn lend(&mut self, program: impl Future<Output = Result<(), String>>) -> io::Result<()> {
        terminal::release();
        if let Err(problem) = self.while_away(program).await {
            self.state.complain(problem);
        }
        // A Ctrl-c in that program was not meant for us.
        self.signals.interrupt = signal(SignalKind::interrupt())?;
        self.retake()
    }

    async fn attend(&mut self, login: LoginEvent) -> io::Result<()> {
        match login {
            LoginEvent::Waiting(sentence) => {
                self.state.say(sentence);
                self.draw_at = Instant::now();
                Ok(())
            }
            LoginEvent::NeedsTerminal(loan) => {
                // Our own listener keeps the signal for the next turn.
                let mut terminate = signal(SignalKind::terminate())?;
                terminal::release();
                tokio::select! {
                    () = self.while_away(loan.grant()) => {}
                    _ = terminate.recv() => {}
                }
                // A Ctrl-c ended the plugin, and keys that it left unread are no commands.
                self.signals.interrupt = signal(SignalKind::interrupt())?;
                self.retake()?;
                self.keyboard.drain().map(drop)
            }
        }
    }

    /// Keeps taking the engine's events, so that its checks go on while another program has the screen.
    async fn while_away<T>(&mut self, task: impl Future<Output = T>) -> T {
        tokio::pin!(task);
        loop {
            tokio::select! {
                done = &mut task => return done,
                Some(event) = self.engine.messages.recv() => {
                    // An event can only ring the bell, and the title says the same on return.
                    update(&mut self.state, event);
                }
            }
        }
    }

    fn retake(&mut self) -> io::Result<()> {
        self.state.announced.title.clear();
        self.state.guard.drawn = false;
        self.draw_at = Instant::now();
        self.screen.take()
    }

    fn send(&mut self, command: Command) {
        let is_asked_for = !command.is_upkeep();
        if self.engine.commands.try_send(command).is_err() && is_asked_for {
            self.state
                .complain("The engine is busy and did not take that. Try again.");
        }
    }
}
