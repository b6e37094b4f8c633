#!/usr/bin/env python3
"""Times `watchstand diff` on a large diff, and on ten times that input, against `gzip -1`.

Usage: diff.py BINARY DIFF. Exits 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 7
MOST_TIMES_GZIP = 5
MOST_TIMES_FOR_TENFOLD = 13
MOST_TIMES_INPUT_IN_MEMORY = 6


def measure(command: list[str], home: str) -> tuple[float, int]:
    """The median wall time in seconds, and the highest peak of resident memory in bytes."""
    environment = {"HOME": home, "PATH": os.environ["PATH"]}
    seconds, peak = [], 0
    for _ in range(RUNS):
        started = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, env=environment
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds.append(time.perf_counter() - started)
        if os.waitstatus_to_exitcode(status) not in (0, 2):
            sys.exit(f"{' '.join(command)} failed")
        peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return statistics.median(seconds), peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("diff", type=Path)
    arguments = parser.parse_args()
    size = arguments.diff.stat().st_size
    review = [str(arguments.binary.resolve()), "diff", "--no-llm", "-o", "json"]
    with tempfile.TemporaryDirectory() as home:
        tenfold = Path(home, "tenfold.diff")
        # A child inherits this process's peak memory, so the input is never held here.
        with tenfold.open("wb") as out:
            subprocess.run(["cat", *[str(arguments.diff)] * 10], stdout=out, check=True)
        gzip_time, _ = measure(["gzip", "-1", "-c", str(arguments.diff)], home)
        time_once, memory_once = measure([*review, str(arguments.diff)], home)
        time_tenfold, memory_tenfold = measure([*review, str(tenfold)], home)
    print(f"gzip -1 on {size / 1e6:.1f} MB: {gzip_time * 1e3:.0f} ms")
    print(f"diff: {time_once * 1e3:.0f} ms, {memory_once / 1e6:.0f} MB")
    print(
        f"diff on ten times that: {time_tenfold * 1e3:.0f} ms, {memory_tenfold / 1e6:.0f} MB"
    )
    ratios = [
        ("time over gzip's", time_once / gzip_time, MOST_TIMES_GZIP),
        (
            "time for ten times the input",
            time_tenfold / time_once,
            MOST_TIMES_FOR_TENFOLD,
        ),
        (
            "memory over that input",
            memory_tenfold / (10 * size),
            MOST_TIMES_INPUT_IN_MEMORY,
        ),
    ]
    for name, ratio, most in ratios:
        print(
            f"{name}: {ratio:.1f}x (at most {most}x){'' if ratio <= most else ' MISSED'}"
        )
    return int(any(ratio > most for _, ratio, most in ratios))


if __name__ == "__main__":
    sys.exit(main())
