#!/usr/bin/env python3
"""Measure the console against k9s on the lab cluster, each in turn on a pseudo-terminal.

    eval "$(tests/lab/cluster up)"; tests/lab/inject; tests/lab/crowd 10000
    tests/bench/scale.py target/release/watchstand

Every run starts from an empty home folder and store. It prints a Markdown table of medians, and exits 2 if a
target is missed. It needs Linux, kubectl and k9s.
"""

import argparse
import codecs
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROWS, COLUMNS = 48, 160
PATIENCE_SECONDS = 180
SETTLING_SECONDS = 10
KEY_PRESSES = 30
TOKEN = re.compile(
    r"\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[()].|\x1b[^\[\]P()]|([^\x1b]+)"
)


class Screen:
    """As much of a terminal as full-screen programs need: the cursor, erasing, and each cell's style."""

    def __init__(self) -> None:
        self.text = [[" "] * COLUMNS for _ in range(ROWS)]
        self.styles = [[""] * COLUMNS for _ in range(ROWS)]
        self.row = self.column = 0
        self.style = self.pending = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def feed(self, data: bytes) -> None:
        self.pending += self.decoder.decode(data)
        position = 0
        while token := TOKEN.match(self.pending, position):
            position = token.end()
            if token[2]:
                self.control(token[1], token[2])
            elif token[3]:
                self.write(token[3])
        self.pending = self.pending[position:]

    def control(self, parameters: str, command: str) -> None:
        if command in "Hf":
            row, _, column = parameters.partition(";")
            self.row, self.column = int(row or 1) - 1, int(column or 1) - 1
        elif command == "m":
            self.style = (
                "" if parameters in ("", "0") else (self.style + ";" + parameters)[-60:]
            )
        elif command == "J":
            self.text = [[" "] * COLUMNS for _ in range(ROWS)]

    def write(self, text: str) -> None:
        for character in text:
            if character == "\r":
                self.column = 0
            elif character == "\n":
                self.row += 1
            elif character >= " " and self.row < ROWS and self.column < COLUMNS:
                self.text[self.row][self.column] = character
                self.styles[self.row][self.column] = self.style
                self.column += 1

    def __str__(self) -> str:
        return "\n".join("".join(row) for row in self.text)

    def body(self) -> list[tuple[str, str]]:
        """The left of the list, where a selection shows and no clock or spinner does."""
        return [
            ("".join(self.text[row][1:12]), self.styles[row][8])
            for row in range(3, ROWS - 3)
        ]


class Program:
    def __init__(self, command: list[str], home: str) -> None:
        kept = {name: os.environ[name] for name in ("PATH", "KUBECONFIG")}
        environment = kept | {
            "HOME": home,
            "USER": "bench",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        self.screen = Screen()
        self.started = self.arrived = time.monotonic()
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
            os.execvpe(command[0], command, environment)

    def pump(self, seconds: float) -> bool:
        if not select.select([self.terminal], [], [], max(seconds, 0))[0]:
            return False
        self.arrived = time.monotonic()
        try:
            self.screen.feed(os.read(self.terminal, 1 << 16))
        except OSError:
            sys.exit(f"the program ended, showing:\n{self.screen}")
        return True

    def wait_for(self, reached: Callable[[Screen], object]) -> float:
        """When the bytes arrived that made it so. Our own time to read them is left out."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not reached(self.screen):
            if (
                not self.pump(deadline - time.monotonic())
                or time.monotonic() > deadline
            ):
                sys.exit(f"gave up waiting, with this on screen:\n{self.screen}")
        return self.arrived

    def rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.pump(left)

    def key_latency(self, key: bytes) -> float:
        self.rest(0.2)
        before = self.screen.body()
        pressed = time.monotonic()
        os.write(self.terminal, key)
        return self.wait_for(lambda screen: screen.body() != before) - pressed

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def stop(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.terminal)


@dataclass
class Figures:
    first: float
    loaded: float
    peak: float
    latency: float
    idle: float


def measure(
    command: list[str], first: str, count: str, pods: int, idle_seconds: int
) -> Figures:
    def all_counted(screen: Screen) -> bool:
        found = re.search(count, str(screen))
        # A fault may replace a pod or two meanwhile.
        return found is not None and int(found[1].replace(",", "")) >= pods - 2

    marks: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as home:
        program = Program(command, home)

        def both_seen(screen: Screen) -> bool:
            for mark, reached in (
                ("first", re.search(first, str(screen))),
                ("loaded", all_counted(screen)),
            ):
                if reached:
                    marks.setdefault(mark, program.arrived - program.started)
            return len(marks) == 2

        try:
            program.wait_for(both_seen)
            program.rest(SETTLING_SECONDS)
            busy = program.cpu_seconds()
            program.rest(idle_seconds)
            idle = (program.cpu_seconds() - busy) / idle_seconds
            latency = statistics.median(
                program.key_latency(key) for key in [b"j", b"k"] * (KEY_PRESSES // 2)
            )
            return Figures(
                marks["first"], marks["loaded"], program.peak_mebibytes(), latency, idle
            )
        finally:
            program.stop()


def medians(runs: list[Figures]) -> Figures:
    return Figures(
        **{
            name: statistics.median(vars(run)[name] for run in runs)
            for name in vars(runs[0])
        }
    )


def report(ours: Figures, k9s: Figures) -> bool:
    rows = [
        (
            "First incident on screen",
            f"{ours.first:.2f} s",
            f"{k9s.loaded:.2f} s",
            ours.first / k9s.loaded,
            0.1,
        ),
        (
            "Every pod counted",
            f"{ours.loaded:.2f} s",
            f"{k9s.loaded:.2f} s",
            ours.loaded / k9s.loaded,
            0.25,
        ),
        (
            "Peak memory",
            f"{ours.peak:.0f} MiB",
            f"{k9s.peak:.0f} MiB",
            ours.peak / k9s.peak,
            0.05,
        ),
        (
            "Key to screen",
            f"{ours.latency * 1e3:.1f} ms",
            f"{k9s.latency * 1e3:.1f} ms",
            ours.latency / k9s.latency,
            0.5,
        ),
        (
            "Idle CPU, as a share of a core",
            f"{ours.idle:.2%}",
            f"{k9s.idle:.2%}",
            ours.idle,
            0.01,
        ),
    ]
    print(
        "| Measure | Watchstand | k9s | Share | At most | Met |\n|---|---|---|---|---|---|"
    )
    for name, one, other, share, target in rows:
        print(
            f"| {name} | {one} | {other} | {share:.3f} | {target} | {'yes' if share <= target else 'no'} |"
        )
    return all(share <= target for *_, share, target in rows)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("watchstand", help="a release build")
    parser.add_argument("--k9s", default="k9s", help="its path, if it is not on PATH")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--idle-seconds", type=int, default=20)
    arguments = parser.parse_args()
    if "KUBECONFIG" not in os.environ:
        parser.error('name the lab cluster first: eval "$(tests/lab/cluster env)"')
    for name in (arguments.watchstand, arguments.k9s, "kubectl"):
        if not shutil.which(name):
            parser.error(f"cannot run {name}")
    pods = len(
        subprocess.check_output(
            ["kubectl", "get", "pods", "--all-namespaces", "--no-headers"]
        ).splitlines()
    )

    k9s_command = [
        arguments.k9s,
        "--readonly",
        "--splashless",
        "--all-namespaces",
        "--command",
        "pods",
    ]
    k9s_count = r"(?i)pods\(all\)\[([\d,]+)\]"
    ours, k9s = [], []
    for run in range(arguments.runs):
        ours.append(
            measure(
                [arguments.watchstand],
                r"Incidents [1-9]",
                r"(\d+) pods",
                pods,
                arguments.idle_seconds,
            )
        )
        k9s.append(
            measure(k9s_command, k9s_count, k9s_count, pods, arguments.idle_seconds)
        )
        print(f"run {run + 1}: {ours[-1]}\n   k9s: {k9s[-1]}", file=sys.stderr)
    print(f"{pods} pods, {os.cpu_count()} cores, median of {arguments.runs} runs\n")
    return 0 if report(medians(ours), medians(k9s)) else 2


if __name__ == "__main__":
    sys.exit(main())
