//! The operator's editor, opened at a line.

use std::ffi::OsString;
use std::path::Path;

pub async fn edit(path: &Path, line: usize) -> Result<(), String> {
    let set = |name| {
        std::env::var(name)
            .ok()
            .filter(|value| !value.trim().is_empty())
    };
    let editor = set("EDITOR")
        .or_else(|| set("VISUAL"))
        .unwrap_or("vi".into());
    let words = command_line(&editor, path, line).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else {
        return Err(format!("Cannot read $EDITOR ({editor}): check its quotes."));
    };
    let mut command = tokio::process::Command::new(program);

    match command.args(arguments).status().await {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{editor} failed: {status}.")),
        Err(error) => Err(format!("Cannot start {editor}: {error}. Set $EDITOR.")),
    }
}

fn command_line(editor: &str, path: &Path, line: usize) -> Option<Vec<OsString>> {
    let mut words: Vec<OsString> = shlex::split(editor)?.into_iter().map(Into::into).collect();
    // A name that starts with `-` or `+` must not pass for an option.
    let file = Path::new(".").join(path).into_os_string();
    let mut at_line = file.clone();
    at_line.push(format!(":{line}"));
    let arguments = match Path::new(words.first()?).file_stem()?.to_str()? {
        "code" | "codium" | "cursor" => vec!["--goto".into(), at_line],
        "subl" | "zed" | "hx" => vec![at_line],
        _ => vec![format!("+{line}").into(), file],
    };
    words.extend(arguments);
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_one_argument_and_never_an_option() {
        let words = |editor| command_line(editor, Path::new("-c a;b.st"), 7).unwrap();
        assert_eq!(words("vim"), ["vim", "+7", "./-c a;b.st"]);
        assert_eq!(
            words("'/my bin/code' -w"),
            ["/my bin/code", "-w", "--goto", "./-c a;b.st:7"]
        );
    }
}
