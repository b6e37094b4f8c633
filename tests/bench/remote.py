#!/usr/bin/env python3
"""Time commands from 120 ms away, in units of one `kubectl get pods -n NAMESPACE` from there.

    eval "$(tests/lab/cluster up)"; tests/lab/inject; sleep 120
    tests/lab/distance 120 tests/bench/remote.py target/release/watchstand

Every run is a new process with an empty store, and kubectl's cache is as empty. It prints a Markdown table, and exits 2 if a target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from scale import Program

ROUNDS = 3


def run(command: list[str], state: str) -> tuple[float, str]:
    started = time.perf_counter()
    environment = {**os.environ, "WATCHSTAND_STATE_DIR": state}
    done = subprocess.run(
        command, capture_output=True, text=True, env=environment, check=False
    )
    if done.returncode not in (0, 2):
        sys.exit(f"{' '.join(command)} exited {done.returncode}: {done.stderr.strip()}")
    return time.perf_counter() - started, done.stdout


def afresh(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as state:
        return run(command, state)[0]


def median(command: list[str]) -> float:
    return statistics.median(afresh(command) for _ in range(ROUNDS))


def kubectl(arguments: list[str], is_cached: bool) -> float:
    """Without its cache, kubectl first asks for the API's groups."""
    with tempfile.TemporaryDirectory() as cache:
        command = ["kubectl", "--cache-dir", cache, *arguments]
        first = afresh(command)
        return afresh(command) if is_cached else first


def first_diagnosis(binary: str) -> float:
    with tempfile.TemporaryDirectory() as home:
        console = Program([binary], home)
        try:
            return console.wait_for(lambda it: "Cause " in str(it)) - console.started
        finally:
            console.stop()


def mcp_calls(binary: str, calls: list[tuple[str, dict[str, str]]]) -> list[float]:
    """The time of each call in one session, after its handshake."""
    client = {"name": "bench", "version": "1"}
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client}
    with (
        tempfile.TemporaryDirectory() as state,
        subprocess.Popen(
            [binary, "mcp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "WATCHSTAND_STATE_DIR": state},
        ) as server,
    ):

        def send(**message: object) -> float:
            assert server.stdin and server.stdout
            started = time.perf_counter()
            print(
                json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True
            )
            if "id" in message and (answer := json.loads(server.stdout.readline()))[
                "result"
            ].get("isError"):
                sys.exit(f"{message} failed: {answer}")
            return time.perf_counter() - started

        send(id=0, method="initialize", params=hello)
        send(method="notifications/initialized")
        return [
            send(
                id=number,
                method="tools/call",
                params={"name": name, "arguments": arguments},
            )
            for number, (name, arguments) in enumerate(calls, 1)
        ]


def main(binary: str, state: str) -> int:
    ours = [binary, "--no-llm", "--output", "json"]
    incidents = [
        it
        for it in json.loads(run([*ours, "scan"], state)[1])["incidents"]
        if it["namespace"]
    ]
    if not incidents:
        sys.exit(
            "there is nothing to diagnose: run tests/lab/inject, and wait two minutes"
        )
    scope = sorted({f"--namespace={it['namespace']}" for it in incidents})
    unit, cached = (
        statistics.median(
            kubectl(["get", "pods", scope[0]], is_cached) for _ in range(ROUNDS)
        )
        for is_cached in (False, True)
    )
    asked = {"target": incidents[0]["target"], "namespace": incidents[0]["namespace"]}
    mcp = mcp_calls(
        binary, [("list_incidents", {}), ("list_incidents", {}), ("investigate", asked)]
    )
    each = [
        afresh([*ours, "investigate", it["target"], "-n", it["namespace"]])
        for it in incidents
    ]
    action = next(action["id"] for it in incidents for action in it["actions"])
    rows: list[tuple[str, float, float | None]] = [
        ("`investigate` on one fault", statistics.median(each), 2),
        (f"`scan` of {len(incidents)} faults", median([*ours, "scan"]), 3.5),
        ("The same, with a `-n` for each", median([*ours, "scan", *scope]), 3.5),
        (
            "First diagnosis in the console",
            statistics.median(first_diagnosis(binary) for _ in range(ROUNDS)),
            1.5,
        ),
        ("MCP: the first `list_incidents`", mcp[0], None),
        ("MCP: the next", mcp[1], None),
        ("MCP: `investigate`, after those", mcp[2], None),
        ("`review`, with connecting", run([*ours, "review", action], state)[0], None),
        ("`changes` in one namespace", median([*ours, "changes", scope[0]]), None),
    ]
    print(
        f"One unit is {unit:.2f} s. With its cache, kubectl takes {cached:.2f} s.\n\n| Measure | Time | Units | Target |\n|---|---|---|---|"
    )
    for name, seconds, target in rows:
        print(f"| {name} | {seconds:.2f} s | {seconds / unit:.1f} | {target or ''} |")
    return (
        2
        if any(target and seconds / unit > target for _, seconds, target in rows)
        else 0
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1], folder))
