//! A program in a real pseudo-terminal, and the screen that it draws. Every wait is for an event, never for a time.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    process::Command,
    sync::{Arc, Condvar, Mutex},
    thread,
    time::Duration,
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const ENTER: &str = "\r";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const END: &str = "\x1b[F";
pub const PAGE_DOWN: &str = "\x1b[6~";
/// A bare escape would fuse with the key after it. This is the spelling that can't.
pub const ESC: &str = "\x1b[27u";
pub const CTRL_C: &str = "\x03";
pub const CTRL_U: &str = "\x15";

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    master: Box<dyn MasterPty + Send>,
    shown: Arc<(Mutex<Shown>, Condvar)>,
    modes_before: String,
}

pub struct Shown {
    parser: vt100::Parser,
    pub bytes: Vec<u8>,
    is_closed: bool,
}

impl Shown {
    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        self.screen().contents()
    }

    /// A frame ends by hiding the cursor, or by showing and placing it.
    fn is_between_frames(&self) -> bool {
        let last = self
            .bytes
            .rsplit(|byte| *byte == 0x1b)
            .take(2)
            .collect::<Vec<_>>();
        !self.screen().alternate_screen()
            || matches!(last[..], [b"[?25l", _] | [[.., b'H'], b"[?25h"])
    }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

impl Pty {
    /// At 80×24.
    pub fn run(command: &Command) -> Self {
        Self::sized(command, 80, 24)
    }

    /// `command` has only the variables that are set on it, and a `TERM`.
    pub fn sized(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        command
            .get_envs()
            .for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        builder.cwd(command.get_current_dir().unwrap_or("/".as_ref()));
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
        let parser = vt100::Parser::new(cells(rows), cells(columns), 0);
        let shown = Arc::new((
            Mutex::new(Shown {
                parser,
                bytes: Vec::new(),
                is_closed: false,
            }),
            Condvar::new(),
        ));
        let (mut reader, filled) = (pair.master.try_clone_reader().unwrap(), shown.clone());
        thread::spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            loop {
                // A read can fail once while the program's last bytes are still on their way.
                let count = reader
                    .read(&mut chunk)
                    .ok()
                    .filter(|count| *count > 0)
                    .unwrap_or_else(|| {
                        thread::sleep(std::time::Duration::from_millis(20));
                        reader.read(&mut chunk).unwrap_or(0)
                    });
                let mut shown = filled.0.lock().unwrap();
                shown.parser.process(&chunk[..count]);
                shown.bytes.extend(&chunk[..count]);
                shown.is_closed = count == 0;
                filled.1.notify_all();
                if count == 0 {
                    return;
                }
            }
        });
        Self {
            modes_before: modes(&*pair.master),
            child: pair.slave.spawn_command(builder).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            shown,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        // A program that has ended takes no keys; the next wait says so, and shows why.
        let _ = self.keyboard.write_all(keys.as_bytes());
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// A mouse button (0 is the left one, 65 the wheel turned down) on the first place that shows `text`.
    #[track_caller]
    pub fn point_at(&mut self, text: &str, button: u8) -> &mut Self {
        let screen = self
            .shows(text)
            .look(|shown| shown.screen().rows(0, u16::MAX).collect::<Vec<_>>());
        let place = |(row, line): (usize, &String)| {
            Some((line[..line.find(text)?].chars().count() + 1, row + 1))
        };
        let (column, row) = screen.iter().enumerate().find_map(place).unwrap();
        self.send(&format!("\x1b[<{button};{column};{row}M"))
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.shown
            .0
            .lock()
            .unwrap()
            .parser
            .screen_mut()
            .set_size(cells(rows), cells(columns));
        self.master
            .resize(PtySize {
                rows,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.id())])
                .status()
                .unwrap()
                .success()
        );
        self
    }

    pub fn look<T>(&self, read: impl FnOnce(&Shown) -> T) -> T {
        read(&self.shown.0.lock().unwrap())
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, is_so: impl Fn(&Shown) -> bool) -> &mut Self {
        let is_so = |shown: &Shown| shown.is_between_frames() && is_so(shown);
        let waited =
            self.shown
                .1
                .wait_timeout_while(self.shown.0.lock().unwrap(), PATIENCE, |shown| {
                    !shown.is_closed && !is_so(shown)
                });
        let (is_so, text) = waited
            .map(|(shown, _)| (is_so(&shown), shown.text()))
            .unwrap();
        assert!(
            is_so,
            "waited in vain for {what}; the screen shows:\n{text}"
        );
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(&format!("`{text}`"), |shown| shown.text().contains(text))
    }

    /// Waits until `text` has been printed `count` times, on the screen or scrolled off it.
    #[track_caller]
    pub fn printed(&mut self, text: &str, count: usize) -> &mut Self {
        self.until(&format!("`{text}`"), |shown| {
            String::from_utf8_lossy(&shown.bytes).matches(text).count() >= count
        })
    }

    /// Waits for the end, and checks the status and that the terminal is as it was.
    #[track_caller]
    pub fn exits(&mut self, status: u32) -> &mut Self {
        self.until("the end", |shown| shown.is_closed);
        let ended = self.child.wait().unwrap();
        assert_eq!(
            (ended.exit_code(), ended.signal()),
            (status, None),
            "{}",
            self.look(Shown::text)
        );
        self.is_restored()
    }

    #[track_caller]
    pub fn is_restored(&mut self) -> &mut Self {
        let left_on = self.look(|shown| {
            let screen = shown.screen();
            let mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            [
                screen.alternate_screen(),
                screen.hide_cursor(),
                screen.bracketed_paste(),
                mouse,
            ]
        });
        assert_eq!(
            left_on, [false; 4],
            "alternate screen, hidden cursor, paste, mouse"
        );
        assert_eq!(
            modes(&*self.master),
            self.modes_before,
            "the terminal's modes"
        );
        self
    }
}

fn modes(master: &dyn MasterPty) -> String {
    let termios = master.get_termios().unwrap();
    format!(
        "{:?} {:?} {:?}",
        termios.input_flags, termios.output_flags, termios.local_flags
    )
}

impl Drop for Pty {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
