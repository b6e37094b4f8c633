#!/usr/bin/env python3
"""Measure memory and repeated lists in a crowded namespace, and the cost of closing many incidents.

    eval "$(tests/lab/cluster up)"; tests/lab/crowd objects; sleep 60
    tests/bench/crowded.py target/release/watchstand

It prints a Markdown table, and exits 2 if a target is missed. It makes and deletes the pods of the namespace `bare`.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from scale import Program

CROWD = Path(__file__).resolve().parent.parent / "lab" / "crowd"
MOST_MEBIBYTES = 80
MOST_GROWTH = 12
CONSOLE_SECONDS = 30


def scan(
    binary: str, state: str, namespace: str, incidents: int
) -> resource.struct_rusage:
    command = [binary, "scan", "--no-llm", "--output", "json", "-n", namespace]
    environment = {**os.environ, "WATCHSTAND_STATE_DIR": state}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        found = json.load(process.stdout or sys.exit())["incidents"]
        usage = os.wait4(process.pid, 0)[2]
    if len(found) != incidents:
        sys.exit(
            f"the scan of {namespace} found {len(found)} incidents, not {incidents}"
        )
    return usage


def scan_peak(binary: str, home: str) -> float:
    return scan(binary, home, "crowded", 12).ru_maxrss / 1024


def console_peak(binary: str, home: str) -> float:
    console = Program([binary, "-n", "crowded"], home)
    try:
        console.wait_for(lambda screen: "Incidents 12" in str(screen))
        console.rest(CONSOLE_SECONDS)
        return console.peak_mebibytes()
    finally:
        console.stop()


def lists_of(
    binary: str, run: Callable[[str, str], float]
) -> tuple[float, Counter[str]]:
    """The run's peak memory, and how often it began each list, by the API server's audit log."""
    audit = Path(os.environ["KUBECONFIG"]).parent / "log" / "audit.jsonl"
    with audit.open() as log, tempfile.TemporaryDirectory() as home:
        log.seek(0, os.SEEK_END)
        peak = run(binary, home)
        time.sleep(1)
        entries = [json.loads(line) for line in log if '"watchstand/' in line]
    paths = (it["requestURI"] for it in entries if it["verb"] == "list")
    return peak, Counter(path for path in paths if "continue=" not in path)


def closing(binary: str, incidents: int) -> float:
    subprocess.run([CROWD, "bare", str(incidents)], check=True)
    time.sleep(60)  # The hold.
    with tempfile.TemporaryDirectory() as state:
        scan(binary, state, "bare", incidents)
        delete = ["kubectl", "delete", "--raw", "/api/v1/namespaces/bare/pods"]
        subprocess.run(delete, check=True, stdout=subprocess.DEVNULL)
        usage = scan(binary, state, "bare", 0)
    return usage.ru_utime + usage.ru_stime


def main(binary: str) -> int:
    print("| Measure | Result | Target |\n|---|---|---|")
    missed = False
    for name, run in [("`scan`", scan_peak), ("The console", console_peak)]:
        peak, lists = lists_of(binary, run)
        [(path, most)] = lists.most_common(1)
        repeats = "each list once" if most == 1 else f"{most} times {path}"
        print(
            f"| {name} | {peak:.0f} MiB, {repeats} | {MOST_MEBIBYTES} MiB, once |",
            flush=True,
        )
        missed |= peak > MOST_MEBIBYTES or most > 1
    few, many = closing(binary, 500), closing(binary, 5_000)
    print(
        f"| Closing 500, then 5,000 incidents | {few:.2f} s, {many:.2f} s: {many / few:.1f} times | {MOST_GROWTH} |"
    )
    return 2 if missed or many / few > MOST_GROWTH else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
