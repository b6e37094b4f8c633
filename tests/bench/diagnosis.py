#!/usr/bin/env python3
"""Time one diagnosis, and a scan of every fault, against reading the same things with kubectl.

    eval "$(tests/lab/cluster up)"; tests/lab/inject; sleep 120
    tests/bench/diagnosis.py target/release/watchstand

Every run is a new process with an empty store. It prints a Markdown table, and exits 2 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

Json = dict[str, Any]


def run(command: list[str], allowed: tuple[int, ...] = (0,)) -> tuple[float, str]:
    """The seconds that a command takes, and its output."""
    with tempfile.TemporaryDirectory() as state:
        environment = {**os.environ, "WATCHSTAND_STATE_DIR": state}
        started = time.perf_counter()
        done = subprocess.run(
            command, capture_output=True, text=True, env=environment, check=False
        )
        seconds = time.perf_counter() - started
    if done.returncode not in allowed:
        sys.exit(f"{' '.join(command)} exited {done.returncode}: {done.stderr.strip()}")
    return seconds, done.stdout


def is_broken(pod: Json) -> bool:
    status = pod["status"]
    is_ready = any(
        one["type"] == "Ready" and one["status"] == "True"
        for one in status.get("conditions", [])
    )
    return status.get("phase") != "Succeeded" and not is_ready


def by_hand(broken: list[Json]) -> float:
    """`kubectl describe pods -A`, then `kubectl logs` on each broken pod. One that never started has no log."""
    seconds = run(["kubectl", "describe", "pods", "--all-namespaces"])[0]
    for pod in broken:
        logs = [
            "kubectl",
            "logs",
            "--namespace",
            pod["metadata"]["namespace"],
            pod["metadata"]["name"],
        ]
        seconds += run(logs, allowed=(0, 1))[0]
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    watchstand = [arguments.binary, "--no-llm", "--output", "json"]
    scan = [*watchstand, "scan"]

    incidents: list[Json] = json.loads(run(scan, allowed=(0, 2))[1])["incidents"]
    if not incidents:
        sys.exit(
            "there is nothing to diagnose: run tests/lab/inject, and wait two minutes"
        )
    pods = json.loads(
        run(["kubectl", "get", "pods", "--all-namespaces", "--output", "json"])[1]
    )["items"]
    broken = [pod for pod in pods if is_broken(pod)]

    diagnoses: list[float] = []
    scans: list[float] = []
    manual: list[float] = []
    for _ in range(arguments.rounds):
        scans.append(run(scan, allowed=(2,))[0])
        manual.append(by_hand(broken))
        for incident in incidents:
            scope = (
                ["--namespace", incident["namespace"]] if incident["namespace"] else []
            )
            diagnoses.append(
                run([*watchstand, "investigate", incident["target"], *scope])[0]
            )

    diagnosis, ours, theirs = (
        statistics.median(times) for times in (diagnoses, scans, manual)
    )
    print(
        f"{len(incidents)} incidents, {len(broken)} broken pods of {len(pods)}, {arguments.rounds} rounds\n"
    )
    print("| Measure | Median | Slowest | Target |\n|---|---|---|---|")
    print(
        f"| `investigate` on one fault | {diagnosis:.2f} s | {max(diagnoses):.2f} s | under 1 s |"
    )
    print(
        f"| `scan` of every fault | {ours:.2f} s | {max(scans):.2f} s | no longer than kubectl |"
    )
    print(
        f"| `kubectl describe pods -A`, and `logs` on each broken pod | {theirs:.2f} s | {max(manual):.2f} s | |"
    )
    return 0 if diagnosis < 1 and ours <= theirs else 2


if __name__ == "__main__":
    sys.exit(main())
