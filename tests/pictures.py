#!/usr/bin/env python3
"""Takes the screenshots in assets/pictures from the real console, running the demo.

    tests/pictures.py target/release/watchstand [--all FOLDER]

It needs pyte, Pillow and the DejaVu fonts. With --all it writes every view to FOLDER instead,
large and small, for looking over: dark, light, and the default theme as xterm shows it on black
and on white.

The states that the demo does not reach, such as alerts and a model at work, are drawn from the snapshot tests:

    WATCHSTAND_FRAMES=FOLDER cargo test --lib screens; tests/pictures.py --frames FOLDER
"""

import argparse
import fcntl
import os
import pty
import select
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT, MARGIN, FONT_SIZE = 10, 21, 12, 16.6
PATIENCE_SECONDS, QUIET_SECONDS = 60, 0.3
ESC = "\x1b"
# Which of left, right, up and down each line reaches. Fonts leave gaps between such glyphs.
LINES = {
    "─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
    "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud", "┃": "ud",
}  # fmt: skip
BLOCKS = "▁▂▃▄▅▆▇█"
DIM_AS_BLINK = {2: [5], 22: [22, 25]}


@dataclass(frozen=True)
class Look:
    """A theme, and the terminal's own colours under it. pyte's 16 colours are xterm's."""

    name: str
    theme: str
    ink: str
    ground: str


DARK = Look("dark", "dark", "gray", "#12151b")
LIGHT = Look("light", "light", "gray", "#fbfaf7")
XTERM = [
    Look("xterm-black", "terminal", "#e5e5e5", "#000000"),
    Look("xterm-white", "terminal", "#000000", "#ffffff"),
]


@dataclass(frozen=True)
class Scene:
    name: str
    # Keys, each with the text that shows when it has taken effect.
    steps: list[tuple[str, str]]
    published: bool = False


def chosen(name: str) -> list[tuple[str, str]]:
    return [(f"/{name}\r", "Esc clear"), (ESC, "Incidents ")]


SHOP, ORDERS, MEDIA = chosen("shop/"), chosen("orders/"), chosen("media/")
STOREFRONT = chosen("storefront/")
CART = [("5", "HEALTH"), ("/shop/cart\r", "Esc clear"), (ESC, "gateway affected")]
REVERT = [("6", "Fields"), ("/prices\r", "Esc clear"), ("u", "Enter review")]
# One console plays them all in turn, so those that change something come last.
SCENES = [
    Scene("incident", SHOP, published=True),
    Scene("evidence", [*ORDERS, ("\r", "open evidence"), ("\r", "Quoted")]),
    Scene("review", [*SHOP, ("a", "Enter commit")], published=True),
    Scene("workloads", CART, published=True),
    Scene("pods", [*CART, ("\r", "Enter logs")]),
    Scene("map", [*SHOP, ("M", "Map ·")]),
    Scene("changes", [("6", "Fields")]),
    Scene("merged-log", [*CART, ("l", "2 pods")]),
    Scene("errors", [*CART, ("l", "ERROR"), ("E", "among the last")]),
    Scene("steps", [*ORDERS, ("\rG", "Enter show"), ("\r", "Steps ·")]),
    Scene("note", [*SHOP, ("#The owner is paged", "Enter add")]),
    Scene("diff", [("2", "Risks")], published=True),
    Scene("lint", [("3", "Source")], published=True),
    Scene("log", [*ORDERS, ("l", "FATAL")]),
    Scene("describe", [*ORDERS, ("d", "Describe")]),
    Scene("yaml", [*ORDERS, ("y", "apiVersion")]),
    Scene("events", [*ORDERS, ("v", "Events")]),
    Scene("timeline", [*MEDIA, ("t", "Timeline ·")]),
    Scene("own-action", [*MEDIA, ("o", "Your own action")]),
    Scene("edit", [*STOREFRONT, ("e", "Enter review")]),
    Scene("prompts", [*ORDERS, ("P", "model is told")]),
    Scene("fix", [("3/gift-ideas.st\r", "f fix"), ("f", "Enter commit")]),
    Scene("command", [(":theme ", "high-contrast")]),
    Scene("history", [("H", "Enter open")]),
    Scene("status", [("W", "Warnings")]),
    Scene("help", [("?", "On an incident")]),
    Scene("answer", [*ORDERS, ("\r", "open evidence")]),
    Scene("manual-fix", MEDIA),
    Scene("queue-zoomed", [("z", "Esc back")]),
    Scene("filter", [("/worker", "2 of ")]),
    Scene("no-match", [("/nothing-here\r", "0 of ")]),
    Scene("change", [*SHOP, ("\r", "Enter open"), ("\r", "Change ·")]),
    Scene("revert", [*REVERT, ("\r", "Enter commit")]),
    Scene("raw-log", [*CART, ("l", "ERROR"), ("J", '"level"')]),
    Scene("log-search", [*CART, ("l", "ERROR"), ("/401\r", "Esc clear")]),
    Scene("previous-log", [*ORDERS, ("p", "Previous log")]),
    Scene("diff-text", [("2", "Risks"), ("\r", "Esc back")]),
    Scene("lint-issues", [("3", "Source"), ("\r", "Enter source")]),
    Scene("refuse", [*SHOP, ("x", "Enter refuse")]),
    Scene("snooze", [*SHOP, ("s", "Enter snooze")]),
    Scene("close", [*SHOP, ("C", "Enter close")]),
    Scene("feedback", [*SHOP, ("-", "Enter record")]),
    Scene("no-model", [*SHOP, ("i", "model")]),
    Scene(
        "arguments",
        [
            *CART,
            ("o", "Your own action"),
            ("/scale\r", "Esc clear"),
            ("\r", "Enter next"),
        ],
    ),
    Scene("reason", REVERT),
    Scene("applied", [*STOREFRONT, ("a", "Enter commit"), ("\r", "u undo")]),
    Scene("journal", [("4", "Enter details")]),
    Scene("reliability", [*ORDERS, ("+\r", "marked right"), ("B", "too little")]),
    Scene("action", [("4", "Enter details"), ("\r", "Action ·")]),
    Scene("undo", [*STOREFRONT, ("u", "Enter commit")]),
    Scene(
        "muted",
        [
            *MEDIA,
            ("s\r", "Snoozed"),
            *chosen("billing/"),
            ("CKnown\r", "losed"),
            ("G", "closed by hand"),
        ],
    ),
    Scene("past-incident", [(":history storefront\r", "Enter open"), ("\r", "Cause")]),
    Scene("asked", [("5G", "HEALTH"), ("i", "ASKED")]),
    Scene(
        "high-risk",
        [(":act drain_node Node/lab-node\r", "Enter review"), ("Test\r", "Dry run")],
    ),
    Scene(
        "typed-name",
        [
            (":act scale_workload shop/Deployment/cart replicas=0\r", "Enter review"),
            ("Test\r", "to confirm"),
        ],
    ),
    Scene("edit-mistake", [*chosen("accounts/"), ("ex\r", "whole number")]),
    Scene("diff-unreadable", [(":diff missing.diff\r", "was not rated")]),
    Scene("stopped", [("!", "STOPPED")]),
    Scene("review-locked", [*SHOP, ("a", "Review")]),
    Scene("warnings", [("W", "Warnings")]),
]


class Screen(pyte.Screen):
    """pyte drops dim, so this keeps it as blink, which the console never uses."""

    def select_graphic_rendition(self, *attrs: int, **_: object) -> None:
        if attrs[:1] not in [(38,), (48,)]:
            attrs = tuple(
                code for sent in attrs for code in DIM_AS_BLINK.get(sent, [sent])
            )
        super().select_graphic_rendition(*attrs)


class Console:
    def __init__(self, terminal: int, columns: int, lines: int) -> None:
        self.terminal = terminal
        self.screen = Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)

    def press(self, keys: str, wanted: str) -> None:
        """Types, then reads until `wanted` shows and the screen has gone quiet."""
        os.write(self.terminal, keys.encode())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if select.select([self.terminal], [], [], QUIET_SECONDS)[0]:
                self.stream.feed(os.read(self.terminal, 65536))
                # A log that is followed or a clock that runs is never quiet.
                if time.monotonic() < deadline - PATIENCE_SECONDS + 2:
                    continue
            if any(wanted in line for line in self.screen.display):
                return
        shown = "\n".join(self.screen.display)
        raise SystemExit(f"{wanted!r} never appeared after {keys!r}:\n{shown}")


@contextmanager
def demo(binary: Path, theme: str, columns: int, lines: int) -> Iterator[Console]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    with tempfile.TemporaryDirectory() as home:
        process = subprocess.Popen(
            [binary.resolve(), "demo", "--theme", theme],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            env={"HOME": home, "USER": "oncall", "COLORTERM": "truecolor"},
        )
        os.close(theirs)
        try:
            console = Console(ours, columns, lines)
            console.press("", "awaiting you")
            yield console
        finally:
            process.terminate()
            process.wait()
            os.close(ours)


def draw_glyph(
    canvas: ImageDraw.ImageDraw,
    corner: tuple[int, int],
    glyph: str,
    colour: str,
    font: ImageFont.FreeTypeFont,
) -> None:
    left, top = corner
    right, bottom = left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1
    x, y = left + CELL_WIDTH // 2, top + CELL_HEIGHT // 2
    if glyph in LINES:
        ends = {"l": (left, y), "r": (right, y), "u": (x, top), "d": (x, bottom)}
        for side in LINES[glyph]:
            canvas.line([(x, y), ends[side]], colour, 3 if glyph == "┃" else 1)
    elif glyph and glyph in BLOCKS:
        height = CELL_HEIGHT * (BLOCKS.index(glyph) + 1) // len(BLOCKS)
        canvas.rectangle((left, bottom + 1 - height, right, bottom), colour)
    elif glyph != " ":
        canvas.text((left, top), glyph, colour, font)


def dimmed(ink: str, ground: str) -> str:
    """A third of the way to the ground. Terminals differ in this."""
    channels = zip(ImageColor.getrgb(ink), ImageColor.getrgb(ground), strict=True)
    return "#" + "".join(f"{(2 * near + far) // 3:02x}" for near, far in channels)


def photograph(screen: pyte.Screen, look: Look, path: Path) -> None:
    fonts = {
        False: ImageFont.truetype("DejaVuSansMono.ttf", FONT_SIZE),
        True: ImageFont.truetype("DejaVuSansMono-Bold.ttf", FONT_SIZE),
    }
    width, height = screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT
    image = Image.new("RGB", (width + 2 * MARGIN, height + 2 * MARGIN), look.ground)
    canvas = ImageDraw.Draw(image)
    for line in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[line][column]
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + line * CELL_HEIGHT
            ink = look.ink if cell.fg == "default" else f"#{cell.fg}"
            ground = look.ground if cell.bg == "default" else f"#{cell.bg}"
            if cell.blink:
                ink = dimmed(ink, ground)
            if cell.reverse:
                ink, ground = ground, ink
            canvas.rectangle((x, y, x + CELL_WIDTH, y + CELL_HEIGHT - 1), ground)
            draw_glyph(canvas, (x, y), cell.data, ink, fonts[cell.bold])
            if cell.strikethrough:
                draw_glyph(canvas, (x, y), "─", ink, fonts[False])
    path.parent.mkdir(parents=True, exist_ok=True)
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(path)


def shoot(
    binary: Path,
    looks: list[Look],
    size: tuple[int, int],
    scenes: list[Scene],
    pattern: Path,
) -> None:
    """The looks share a theme. The names of `{scene}` and `{look}` are filled in in `pattern`."""
    with demo(binary, looks[0].theme, *size) as console:
        for scene in scenes:
            for keys, wanted in scene.steps:
                console.press(keys, wanted)
            for look in looks:
                name = pattern.name.format(scene=scene.name, look=look.name)
                photograph(console.screen, look, pattern.with_name(name))
            console.press(f"{ESC}1", "? help")


def draw_frames(folder: Path) -> None:
    for frame in sorted(folder.glob("*.ansi")):
        _, look, columns = frame.stem.split("-")
        screen = Screen(int(columns), 24 if columns == "80" else 48)
        pyte.ByteStream(screen).feed(frame.read_bytes())
        photograph(screen, DARK if look == "dark" else LIGHT, frame.with_suffix(".png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, nargs="?")
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--frames", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if options.frames:
        return draw_frames(options.frames)
    if not options.binary:
        parser.error("name a binary, or --frames")
    if options.all:
        for looks in [[DARK], [LIGHT], XTERM]:
            for size in [(80, 24), (160, 48)]:
                pattern = options.all / f"{{scene}}-{{look}}-{size[0]}.png"
                shoot(options.binary, looks, size, SCENES, pattern)
        return
    folder = Path(__file__).resolve().parent.parent / "assets" / "pictures"
    published = [scene for scene in SCENES if scene.published]
    shoot(options.binary, [DARK], (132, 36), published, folder / "{scene}.png")
    shoot(
        options.binary, [LIGHT], (132, 36), published[:1], folder / "{scene}-light.png"
    )


if __name__ == "__main__":
    main()
