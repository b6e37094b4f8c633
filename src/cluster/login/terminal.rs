//! Shares the process's one terminal between a login plugin and the console.

use std::io::{self, Write};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

static CONSOLE: Mutex<Option<mpsc::UnboundedSender<LoginEvent>>> = Mutex::new(None);
/// Two plugins must not prompt at once.
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

#[derive(Debug)]
pub enum LoginEvent {
    /// A sentence for the operator, repeated every second while it holds.
    Waiting(String),
    NeedsTerminal(TerminalLoan),
}

#[derive(Debug)]
pub struct TerminalLoan {
    granted: oneshot::Sender<()>,
    returned: oneshot::Receiver<()>,
}

impl TerminalLoan {
    /// Call it once the screen is released. It ends when the plugin has.
    pub async fn grant(self) {
        if self.granted.send(()).is_ok() {
            let _ = self.returned.await;
        }
    }
}

/// While this lives, plugins keep off the terminal until it is lent to them. The default hears nothing.
#[derive(Debug, Default)]
pub struct Logins(Option<mpsc::UnboundedReceiver<LoginEvent>>);

impl Logins {
    pub fn attend() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        *CONSOLE.lock() = Some(sender);
        Self(Some(receiver))
    }

    pub async fn next(&mut self) -> Option<LoginEvent> {
        self.0.as_mut()?.recv().await
    }
}

pub(super) fn console_has_it() -> bool {
    CONSOLE.lock().is_some()
}

/// Runs `work` with the terminal to itself. `None` if the console ended before lending it.
pub(super) async fn borrow<T>(work: impl Future<Output = T>) -> Option<T> {
    let _turn = TURN.lock().await;
    let (_returns_it, returned) = oneshot::channel();
    let (granted, grant) = oneshot::channel();
    let console = CONSOLE.lock().clone();
    if let Some(console) = console {
        let loan = TerminalLoan { granted, returned };
        console.send(LoginEvent::NeedsTerminal(loan)).ok()?;
        grant.await.ok()?;
    }
    Some(work.await)
}

pub(super) fn tell_console(sentence: String) {
    if let Some(console) = &*CONSOLE.lock() {
        let _ = console.send(LoginEvent::Waiting(sentence));
    }
}

pub(super) fn print(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}
