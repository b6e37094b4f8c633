//! ASCII stand-ins. Each is one cell wide like its original, so the layout is the same in both.

pub fn spinner(tick: usize) -> &'static str {
    const FRAMES: [&str; 8] = ["⠋", "⠙", "⠹", "⠼", "⠴", "⠦", "⠧", "⠇"];
    FRAMES[tick % FRAMES.len()]
}

pub fn to_ascii(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        "─" | "–" | "—" | "·" | "╌" | "⠹" | "⠧" | "▄" => "-",
        "│" | "⠋" | "⠴" => "|",
        "┌" | "┐" | "└" | "┘" | "├" | "┤" | "╭" | "╮" | "╰" | "╯" | "✓" => {
            "+"
        }
        "▶" | "→" | "›" => ">",
        "←" | "↶" | "‹" => "<",
        "↑" | "▲" => "^",
        "↓" | "▼" => "v",
        "●" | "★" | "•" | "◆" => "*",
        "○" | "◇" => "o",
        "✗" | "×" => "x",
        "…" | "≈" => "~",
        "≠" => "!",

        "↳" | "⠙" | "⠦" => "\\",
        "⠼" | "⠇" => "/",
        "“" | "”" => "\"",
        "‘" | "’" => "'",
        "▁" | "▂" => "_",
        "▃" | "░" => ".",
        "▅" | "▆" | "■" => "=",
        "▇" | "█" | "┃" => "#",
        _ => return None,
    })
}
