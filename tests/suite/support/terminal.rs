//! The binary in a pseudo-terminal, read through a terminal emulator.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{Home, holds, until};

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";

/// The program is killed when this is dropped.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    seen: Arc<Mutex<Seen>>,
}

struct Seen {
    emulator: vt100::Parser,
    bytes: Vec<u8>,
    ended: bool,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

impl Terminal {
    /// At 160x48.
    pub fn open(home: &Home, arguments: &[&str]) -> Self {
        let pair = native_pty_system().openpty(size(160, 48)).unwrap();
        let mut command = CommandBuilder::new(Home::BINARY);
        command.args(arguments);
        command.cwd(home.path(""));
        command.env_clear();
        command.env("TERM", "xterm-256color");
        for (name, value) in &home.environment {
            command.env(name, value);
        }
        let child = pair.slave.spawn_command(command).unwrap();
        let emulator = vt100::Parser::new(48, 160, 0);
        let seen = Arc::new(Mutex::new(Seen {
            emulator,
            bytes: Vec::new(),
            ended: false,
        }));

        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut chunk = vec![0; 64 * 1024];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                let mut seen = shared.lock().unwrap();
                seen.emulator.process(&chunk[..length]);
                seen.bytes.extend_from_slice(&chunk[..length]);
            }
            shared.lock().unwrap().ended = true;
        });
        let keyboard = pair.master.take_writer().unwrap();
        Self {
            child,
            pty: pair.master,
            keyboard,
            seen,
        }
    }

    pub fn screen(&self) -> String {
        let seen = self.seen.lock().unwrap();
        let screen = seen.emulator.screen();
        screen
            .rows(0, screen.size().1)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// All that it has written, escape sequences included.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().bytes).into_owned()
    }

    /// Waits until the screen holds `text`.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the screen shows {text:?}"), |screen| {
            screen.contains(text)
        })
    }

    #[track_caller]
    pub fn hides(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the screen loses {text:?}"), |screen| {
            !screen.contains(text)
        })
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, wanted: impl Fn(&str) -> bool) -> &mut Self {
        until(what, || {
            let has_ended = self.seen.lock().unwrap().ended;
            let screen = self.screen();
            let is_there = wanted(&screen);
            assert!(is_there || !has_ended, "it exited before {what}:\n{screen}");
            holds(is_there, screen)
        });
        self
    }

    /// Waits for something that is no text on the screen, such as the title or a copy.
    #[track_caller]
    pub fn writes(&mut self, bytes: &str) -> &mut Self {
        until(&format!("it writes {bytes:?}"), || {
            holds(self.output().contains(bytes), self.screen())
        });
        self
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Leaves only this workload's incident in the queue, where no ranking can move the selection off it.
    #[track_caller]
    pub fn choose(&mut self, namespace: &str, name: &str) -> &mut Self {
        let name = format!("{namespace}/Deployment/{name}");
        self.shows("? help").press(&format!("/{name}\r"));
        self.shows("Esc clear").shows(&format!("├ {name}"))
    }

    /// Opens a review with `key`, commits it, and waits until it has closed.
    #[track_caller]
    pub fn commit(&mut self, key: &str) -> &mut Self {
        self.press(key)
            .shows("Enter commit")
            .press(ENTER)
            .hides("Esc changes nothing")
    }

    pub fn resize(&mut self, columns: u16, lines: u16) -> &mut Self {
        self.seen
            .lock()
            .unwrap()
            .emulator
            .screen_mut()
            .set_size(lines, columns);
        self.pty.resize(size(columns, lines)).unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        let kill = format!("kill -s {name} {}", self.child.process_id().unwrap());
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        self
    }

    /// Waits for a clean exit that leaves the terminal as it was found.
    #[track_caller]
    pub fn ends_cleanly(&mut self) {
        let status = until("it exits", || {
            self.child.try_wait().unwrap().ok_or_else(|| self.screen())
        });
        self.writes("\x1b[?1049l");
        assert!(status.success(), "{status}:\n{}", self.screen());
        until("the terminal's modes are restored", || {
            let seen = self.seen.lock().unwrap();
            let screen = seen.emulator.screen();
            let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            let left_on = [
                screen.alternate_screen(),
                screen.hide_cursor(),
                screen.bracketed_paste(),
                has_mouse,
            ];
            holds(left_on == [false; 4], format!("{left_on:?}"))
        });
        let modes = format!("{:?}", self.pty.get_termios().unwrap().local_flags);
        assert!(modes.contains("ICANON"), "still raw: {modes}");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
