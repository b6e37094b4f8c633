//! Runs a diff tool, and tells its failures from its way of saying "there are changes".

use std::{
    io::{self, Read},
    process::{Child, Command, Stdio},
    sync::mpsc::{SyncSender, sync_channel},
    time::{Duration, Instant},
};

use super::{
    Error,
    format::{Document, Tool},
    source::read_text,
};
use crate::text;
use crate::wording;

/// helmfile takes minutes over a few hundred releases.
const LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Exit {
    program: String,
    /// `None` after a signal.
    code: Option<i32>,
    /// What Argo CD was told to exit with when it finds differences.
    changes_code: Option<i32>,
    /// On stdout. Warnings on stderr do not make an empty diff any less empty.
    pub printed_nothing: bool,
}

impl Exit {
    pub fn failed(&self) -> bool {
        self.code != Some(0)
    }

    pub fn problem(&self, document: &Document<'_>) -> Option<String> {
        let means_changes = document.entries.first().map(|entry| match entry.tool {
            Tool::Helm => 2,
            Tool::Kubectl => 1,
            Tool::Argo => self.changes_code.unwrap_or(1),
        });
        match self.code {
            Some(0) => None,
            Some(code) if Some(code) == means_changes => None,
            Some(code) => Some(format!("`{}` failed with exit code {code}", self.program)),
            None => Some(format!("`{}` was killed by a signal", self.program)),
        }
    }
}

/// Its stdout and then its stderr, apart, so that a log line never lands inside a diff's line.
pub fn run(words: &[String]) -> Result<(String, Exit), Error> {
    let (program, arguments) = words
        .split_first()
        .map_or(("", &[][..]), |(program, rest)| (program.as_str(), rest));
    let cannot_run = |cause: io::Error| Error::Run {
        program: program.into(),
        cause,
    };
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let streams = read_streams(&mut child, program);
    if streams.is_err() {
        let _ = child.kill();
    }
    let status = child.wait().map_err(cannot_run)?;
    let [mut output, errors] = streams?;
    let exit = Exit {
        program: text::clean(program),
        code: status.code(),
        changes_code: changes_code(arguments),
        printed_nothing: output.trim().is_empty(),
    };
    if !errors.is_empty() && !output.is_empty() && !output.ends_with('\n') {
        output.push('\n');
    }
    Ok((output + &errors, exit))
}

type Stream = (usize, Result<String, Error>);

fn read_streams(child: &mut Child, program: &str) -> Result<[String; 2], Error> {
    fn read_aside(
        index: usize,
        stream: Option<impl Read + Send + 'static>,
        what: String,
        done: SyncSender<Stream>,
    ) {
        std::thread::spawn(move || {
            done.send((
                index,
                stream.map_or(Ok(String::new()), |stream| read_text(stream, &what)),
            ))
        });
    }
    let (done, results) = sync_channel(2);
    read_aside(
        0,
        child.stdout.take(),
        format!("the output of `{program}`"),
        done.clone(),
    );
    read_aside(
        1,
        child.stderr.take(),
        format!("the errors of `{program}`"),
        done,
    );
    let started = Instant::now();
    let mut streams = [String::new(), String::new()];
    for _ in 0..streams.len() {
        let next = results.recv_timeout(LIMIT.saturating_sub(started.elapsed()));
        let (index, text) = next.map_err(|_| Error::Timeout {
            program: program.into(),
            limit: wording::span(LIMIT),
        })?;
        streams[index] = text?;
    }
    Ok(streams)
}

fn changes_code(arguments: &[String]) -> Option<i32> {
    let mut words = arguments.iter().flat_map(|argument| argument.split('='));
    words
        .find(|word| *word == "--diff-exit-code")
        .and_then(|_| words.next()?.parse().ok())
}
