#!/usr/bin/env python3
"""Takes the screenshots in assets/pictures from the real console, running the demo.

    tests/pictures.py target/release/watchstand [--all FOLDER]

It needs pyte, Pillow and the DejaVu fonts. With --all it writes every view to FOLDER instead,
dark and light, large and small, for looking over.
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
from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT, MARGIN, FONT_SIZE = 10, 21, 12, 16.6
GROUNDS = {"dark": "#12151b", "light": "#fbfaf7"}
PATIENCE_SECONDS = 60
ESC = "\x1b"
# Which of left, right, up and down each line reaches. Fonts leave gaps between such glyphs.
LINES = {
    "─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
    "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud", "┃": "ud",
}  # fmt: skip
BLOCKS = "▁▂▃▄▅▆▇█"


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
    Scene("applied", [*STOREFRONT, ("a", "Enter commit"), ("\r", "u undo")]),
    Scene("journal", [("4", "Enter details")]),
    Scene("reliability", [*ORDERS, ("+\r", "marked right"), ("B", "too little")]),
]


class Console:
    def __init__(self, terminal: int, columns: int, lines: int) -> None:
        self.terminal = terminal
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)

    def press(self, keys: str, wanted: str) -> None:
        """Types, then reads until `wanted` shows and the screen has gone quiet."""
        os.write(self.terminal, keys.encode())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if select.select([self.terminal], [], [], 0.5)[0]:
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
    else:
        canvas.text((left, top), glyph, colour, font)


def photograph(screen: pyte.Screen, theme: str, path: Path) -> None:
    fonts = {
        False: ImageFont.truetype("DejaVuSansMono.ttf", FONT_SIZE),
        True: ImageFont.truetype("DejaVuSansMono-Bold.ttf", FONT_SIZE),
    }
    width, height = screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT
    image = Image.new("RGB", (width + 2 * MARGIN, height + 2 * MARGIN), GROUNDS[theme])
    canvas = ImageDraw.Draw(image)
    for line in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[line][column]
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + line * CELL_HEIGHT
            ink = "gray" if cell.fg == "default" else f"#{cell.fg}"
            ground = GROUNDS[theme] if cell.bg == "default" else f"#{cell.bg}"
            if cell.reverse:
                ink, ground = ground, ink
            canvas.rectangle((x, y, x + CELL_WIDTH, y + CELL_HEIGHT - 1), ground)
            draw_glyph(canvas, (x, y), cell.data, ink, fonts[cell.bold])
    path.parent.mkdir(parents=True, exist_ok=True)
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(path)


def shoot(
    binary: Path, theme: str, size: tuple[int, int], scenes: list[Scene], pattern: Path
) -> None:
    """The scene's name takes the place of `*` in `pattern`."""
    with demo(binary, theme, *size) as console:
        for scene in scenes:
            for keys, wanted in scene.steps:
                console.press(keys, wanted)
            path = pattern.with_name(pattern.name.replace("*", scene.name))
            photograph(console.screen, theme, path)
            console.press(f"{ESC}1", "? help")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if options.all:
        for theme in GROUNDS:
            for size in [(160, 48), (80, 24)]:
                pattern = options.all / f"*-{theme}-{size[0]}.png"
                shoot(options.binary, theme, size, SCENES, pattern)
        return
    folder = Path(__file__).resolve().parent.parent / "assets" / "pictures"
    published = [scene for scene in SCENES if scene.published]
    shoot(options.binary, "dark", (132, 36), published, folder / "*.png")
    shoot(options.binary, "light", (132, 36), published[:1], folder / "*-light.png")


if __name__ == "__main__":
    main()
