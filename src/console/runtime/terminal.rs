//! Taking the terminal over, and giving it back as it was.

use std::io::{self, BufWriter, Stdout, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen, SetTitle};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;
use tokio::io::Interest;
use tokio::net::unix::pipe;

use super::input::Decoder;
use crate::console::update::Input;

/// Clicks and the wheel only. crossterm's command also reports motion, which would wake us for nothing.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// ratatui's own `Drop` prints when the terminal has hung up, and that would panic.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    mouse: bool,
}

impl Screen {
    pub fn open(mouse: bool) -> io::Result<Self> {
        let previous_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            release();
            previous_hook(panic);
        }));
        let output = BufWriter::with_capacity(64 * 1024, io::stdout());
        let terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(output))?);
        let mut screen = Self { terminal, mouse };
        screen.take()?;
        Ok(screen)
    }

    /// Enters the full screen, or repairs it, and makes the next frame a complete one.
    pub fn take(&mut self) -> io::Result<()> {
        if !TAKEN.swap(true, Ordering::SeqCst) {
            terminal::enable_raw_mode()?;
            execute!(
                io::stdout(),
                Print(SAVE_TITLE),
                EnterAlternateScreen,
                cursor::Hide,
                EnableBracketedPaste,
                Print(if self.mouse { MOUSE_ON } else { "" })
            )?;
        }
        let size = self.size()?;
        self.terminal.resize(size.into())
    }

    /// False once a panic on any thread has given the terminal back.
    pub fn is_taken(&self) -> bool {
        TAKEN.load(Ordering::SeqCst)
    }

    pub fn size(&self) -> io::Result<Size> {
        self.terminal.size()
    }

    /// Prepares the next frame, which nobody sees until [`Screen::show`].
    pub fn paint(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.terminal.autoresize()?;
        paint(self.terminal.current_buffer_mut());
        Ok(())
    }

    /// Writes the cells that changed.
    pub fn show(&mut self) -> io::Result<()> {
        self.terminal.flush()?;
        self.terminal.swap_buffers();
        self.terminal.backend_mut().flush()
    }

    pub fn set_title(&mut self, title: &str) -> io::Result<()> {
        let title = title.replace(char::is_control, " ");
        execute!(io::stdout(), SetTitle(title))
    }

    pub fn ring(&mut self) -> io::Result<()> {
        execute!(io::stdout(), Print('\x07'))
    }

    /// By OSC 52, which reaches the operator's own machine through SSH.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        release();
    }
}

/// Errors are ignored: after a hangup there is no terminal left to restore, or to tell.
pub fn release() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            io::stdout(),
            Print(MOUSE_OFF),
            DisableBracketedPaste,
            ResetColor,
            LeaveAlternateScreen,
            cursor::Show,
            Print(RESTORE_TITLE)
        );
        let _ = io::stdout().flush();
        let _ = terminal::disable_raw_mode();
    }
}

/// Reads on the caller's task and never blocks, so an editor that we start gets every key.
pub struct Keyboard {
    /// Only waited on. It is read with [`Keyboard::drain`], and left blocking, as the shell expects it.
    tty: pipe::Receiver,
    decoder: Decoder,
}

impl Keyboard {
    pub fn open() -> io::Result<Self> {
        let tty = io::stdin().as_fd().try_clone_to_owned()?;
        Ok(Self {
            tty: pipe::Receiver::from_owned_fd_unchecked(tty)?,
            decoder: Decoder::default(),
        })
    }

    /// Waits until there may be input. An error means that the terminal has gone.
    pub async fn ready(&self) -> io::Result<()> {
        if self.tty.ready(Interest::READABLE).await?.is_read_closed() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // Marks the readiness as used up, since the caller drains next.
        let _ = self
            .tty
            .try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        Ok(())
    }

    /// Everything that has been typed up to this moment.
    pub fn drain(&mut self) -> io::Result<Vec<Input>> {
        let mut inputs = Vec::new();
        let mut bytes = [0; 4096];
        while rustix::io::ioctl_fionread(&self.tty)? > 0 {
            match rustix::io::read(&self.tty, &mut bytes) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(length) => inputs.extend(self.decoder.feed(&bytes[..length])),
                Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(inputs)
    }
}
