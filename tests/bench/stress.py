#!/usr/bin/env python3
"""Put one console through five kinds of strain on the lab cluster, and compare each with the calm before.

    eval "$(tests/lab/cluster up)"; tests/lab/inject; tests/lab/crowd 10000
    tests/bench/stress.py target/release/watchstand

It works in the namespace `stress`, which it deletes at the end, and it kills the lab's API server once.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from scale import Program, Screen

Object = dict[str, object]
LAB = Path(__file__).resolve().parent.parent / "lab" / "cluster"
FLOOD = 'yes "level=info msg=served path=/v1/cart status=200" | head -n 50000 >/tmp/f; while true; do cat /tmp/f & sleep 1; done'
LONG_LINE = "head -c 10000000 /dev/zero | tr '\\0' x; echo; echo after; sleep 9999"


def kubectl(*arguments: str, objects: list[Object] | None = None) -> None:
    body = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    command = ["kubectl", "--namespace", "stress", *arguments]
    subprocess.run(command, input=body.encode(), check=True, stdout=subprocess.DEVNULL)


def pod(name: str, group: str, script: str = "") -> Object:
    """With no script, no scheduler takes it and nothing runs."""
    command = ["sh", "-c", script]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"group": group}},
        "spec": {
            "schedulerName": "default-scheduler" if script else "nobody",
            "terminationGracePeriodSeconds": 0,
            "containers": [
                {"name": "app", "image": "localhost:5000/app:1", "command": command}
            ],
        },
    }


def out_of_memory(healthy: Object) -> Object:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    ended = {
        "exitCode": 137,
        "reason": "OOMKilled",
        "startedAt": now,
        "finishedAt": now,
    }
    container = {
        "name": "app",
        "image": "app",
        "imageID": "app",
        "ready": False,
        "restartCount": 5,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": ended},
    }
    return healthy | {"status": {"phase": "Running", "containerStatuses": [container]}}


class Console(Program):
    def press(self, keys: str, then_shows: str) -> None:
        os.write(self.terminal, keys.encode())
        self.shows(then_shows)

    def shows(self, pattern: str) -> None:
        self.wait_for(lambda screen: re.search(pattern, str(screen)))

    def escape(self) -> None:
        # A key straight after it would read as Alt and that key.
        os.write(self.terminal, b"\x1b")
        self.rest(0.5)

    def report(self, strain: str) -> None:
        """Types on the command line, which every view has."""

        def bottom(screen: Screen) -> str:
            return "".join(screen.text[-1])

        os.write(self.terminal, b":")
        latencies = []
        for key in [b"z", b"\x7f"] * 20:
            self.rest(0.15)
            before, pressed = bottom(self.screen), time.monotonic()
            os.write(self.terminal, key)
            while bottom(self.screen) == before:
                self.pump(1)
            latencies.append((self.arrived - pressed) * 1e3)
        self.escape()
        status = Path(f"/proc/{self.pid}/status").read_text()
        resident = int(status.partition("VmRSS:")[2].split()[0]) / 1024
        median, worst = statistics.median(latencies), max(latencies)
        print(
            f"| {strain} | {median:.1f} ms | {worst:.1f} ms | {resident:.0f} MiB |",
            flush=True,
        )


def tail(console: Console, strain: str, name: str, script: str, sign: str) -> None:
    kubectl("create", "--filename", "-", objects=[pod(name, name, script)])
    kubectl("wait", "--for", "condition=Ready", f"pod/{name}", "--timeout", "120s")
    console.press(f":investigate stress/Pod/{name}\r", f"stress/Pod/{name} ·")
    console.press("l", sign)
    console.rest(10)
    console.report(strain)
    console.escape()
    kubectl("delete", "pod", name)


def churn(console: Console, seconds: int) -> None:
    deadline, made = time.monotonic() + seconds, 0

    def replace_pods() -> None:
        nonlocal made
        while time.monotonic() < deadline:
            batch = [pod(f"churn-{made + n}", "churn") for n in range(50)]
            kubectl("create", "--validate=false", "--filename", "-", objects=batch)
            kubectl(
                "delete",
                "--raw",
                "/api/v1/namespaces/stress/pods?labelSelector=group%3Dchurn",
            )
            made += len(batch)

    worker = threading.Thread(target=replace_pods)
    worker.start()
    for share in (0.1, 0.5, 1):
        console.rest(deadline - seconds * (1 - share) - 8 - time.monotonic())
        console.report(f"Pod churn, at {seconds * share:.0f} s and {made} pods")
    worker.join()


def storm(console: Console) -> None:
    pods = [pod(f"storm-{n}", "storm") for n in range(500)]
    kubectl("create", "--validate=false", "--filename", "-", objects=pods)
    failing = [out_of_memory(healthy) for healthy in pods]
    arguments = (
        "replace",
        "--validate=false",
        "--subresource",
        "status",
        "--filename",
        "-",
    )
    worker = threading.Thread(
        target=kubectl, args=arguments, kwargs={"objects": failing}
    )
    worker.start()
    console.report("500 incidents, arriving")
    console.shows(r"Incidents 5\d\d")
    worker.join()
    console.rest(20)
    console.report("500 incidents, open")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("watchstand", help="a release build")
    parser.add_argument("--churn-seconds", type=int, default=600)
    arguments = parser.parse_args()
    os.environ["KUBECONFIG"] = subprocess.check_output(
        ["bash", "-c", 'eval "$("$0" env)" && printf %s "$KUBECONFIG"', LAB], text=True
    )
    kubectl("create", "namespace", "stress")
    kubectl("wait", "--for", "create", "serviceaccount/default")
    print("| Strain | Key, median | Key, worst | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        console = Console([arguments.watchstand], home)
        try:
            console.shows(r"\blive\b")
            console.rest(5)
            console.report("Calm")
            tail(
                console, "A log of 50,000 lines a second", "flood", FLOOD, "status=200"
            )
            tail(console, "A log line of 10 MB", "long", LONG_LINE, r"\bafter\b")
            subprocess.run([LAB, "crash"], check=True)
            console.shows(r"stale \d")
            console.report("The API server, down")
            console.shows(r"^.*\blive\b")
            console.rest(10)
            console.report("The API server, back")
            churn(console, arguments.churn_seconds)
            storm(console)
        finally:
            console.stop()
            kubectl("delete", "namespace", "stress", "--wait=false")


if __name__ == "__main__":
    main()
