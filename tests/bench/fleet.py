#!/usr/bin/env python3
"""Measure five clusters in one queue against one.

    tests/lab/cluster install; tests/bench/fleet.py target/release/watchstand

It starts five labs of its own, each with 1,000 healthy pods and 10 incidents, and stops them at the end.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scale import Program

LAB = Path(__file__).resolve().parent.parent / "lab"
TOOLS = Path(os.environ.get("LAB_HOME", f"{tempfile.gettempdir()}/kube-lab")) / "tools"
CLUSTERS, PODS, INCIDENTS = 5, 1_000, 10
FIRST_PORT = 16_600
IDLE_SECONDS = 20


def start_lab(folder: Path, number: int, ends: ExitStack) -> dict[str, Any]:
    home = folder / str(number)
    home.mkdir()
    (home / "tools").symlink_to(TOOLS)
    environment = os.environ | {
        "LAB_HOME": str(home),
        "LAB_PORT": str(FIRST_PORT + number),
    }

    def run(*command: str | Path) -> bytes:
        return subprocess.check_output(command, env=environment)

    ends.callback(run, LAB / "cluster", "down")
    run(LAB / "cluster", "up")
    run(LAB / "crowd", "failing", str(INCIDENTS))
    run(LAB / "crowd", str(PODS))
    file = home / "state" / "admin.kubeconfig"
    config: dict[str, Any] = json.loads(
        run(
            TOOLS / "bin" / "kubectl",
            "--kubeconfig",
            file,
            "config",
            "view",
            "--flatten",
            "-o",
            "json",
        )
    )
    name = f"lab-{number}"
    config["contexts"][0]["context"] = {"cluster": name, "user": name}
    return {
        part: config[part][0] | {"name": name}
        for part in ("clusters", "users", "contexts")
    }


def measure(binary: str, count: int) -> str:
    command = [
        binary,
        "--no-llm",
        "--contexts",
        ",".join(f"lab-{n}" for n in range(count)),
    ]

    def scan() -> float:
        with tempfile.TemporaryDirectory() as state:
            started = time.monotonic()
            environment = os.environ | {"WATCHSTAND_STATE_DIR": state}
            done = subprocess.run(
                [*command, "scan", "-o", "json"],
                env=environment,
                capture_output=True,
                check=False,
            )
            if len(json.loads(done.stdout)["incidents"]) != count * INCIDENTS:
                sys.exit(f"the scan missed incidents: {done.stderr!r}")
            return time.monotonic() - started

    scanned = statistics.median(scan() for _ in range(3))
    with tempfile.TemporaryDirectory() as home:
        console = Program(command, home)
        try:
            shown = (
                console.wait_for(
                    lambda it: f"Incidents {count * INCIDENTS} " in str(it)
                )
                - console.started
            )
            console.rest(10)
            busy = console.cpu_seconds()
            console.rest(IDLE_SECONDS)
            idle = (console.cpu_seconds() - busy) / IDLE_SECONDS
            return f"| {count} | {scanned:.2f} s | {shown:.2f} s | {console.peak_mebibytes():.0f} MiB | {idle:.2%} |"
        finally:
            console.stop()


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as ends:
        labs = [start_lab(Path(folder), number, ends) for number in range(CLUSTERS)]
        config = {part: [lab[part] for lab in labs] for part in labs[0]}
        file = Path(folder) / "kubeconfig"
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "Config"} | config))
        os.environ["KUBECONFIG"] = str(file)
        time.sleep(60)  # The hold.
        print(
            "| Clusters | `scan` | Every incident on screen | Peak memory | Idle CPU |\n|---|---|---|---|---|"
        )
        for count in (1, CLUSTERS):
            print(measure(binary, count), flush=True)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
