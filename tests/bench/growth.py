#!/usr/bin/env python3
"""Measure how much more CPU ten times the input takes. It needs no cluster.

    tests/bench/growth.py target/release/watchstand

It prints a Markdown table, and exits 2 if anything grows more than twelve times.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
TARGET = 12
PAST = "2027-01-01T00:00:00Z"


def cpu(folder: Path, arguments: list[str], expected: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = {**os.environ, "WATCHSTAND_STATE_DIR": str(folder / "state")}
    command = [os.path.abspath(sys.argv[1]), "--no-llm", "--output", "json", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, check=False
    )
    if done.returncode != expected:
        sys.exit(f"{arguments[0]} exited {done.returncode}: {done.stderr[-500:]!r}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def application(number: int, version: int) -> list[Json]:
    name = f"app-{number}"
    labels = {"app": name, "release": "shop"}
    metadata = {"name": name, "namespace": "shop", "labels": labels}
    container = {
        "name": "app",
        "image": f"shop/{name}:{version}.0",
        "ports": [{"containerPort": 81}],
        "envFrom": [{"configMapRef": {"name": name}}],
    }
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    workload = {
        "replicas": 2,
        "selector": {"matchLabels": labels},
        "template": template,
    }
    service = {"selector": labels, "ports": [{"port": 80, "targetPort": 80 + version}]}
    return [
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": metadata,
            "spec": workload,
        },
        {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service},
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": metadata,
            "data": {f"KEY_{version}": "on"},
        },
    ]


def diff(folder: Path, objects: int) -> float:
    for version in (1, 2):
        every = (
            one
            for number in range(objects // 3)
            for one in application(number, version)
        )
        (folder / f"{version}.yaml").write_text(
            "\n---\n".join(json.dumps(one) for one in every)
        )
    return cpu(folder, ["diff", "--old", "1.yaml", "--new", "2.yaml"], 2)


def failing_pod(number: int) -> Json:
    image = f"shop/app-{number}:9"
    waiting = {
        "reason": "ImagePullBackOff",
        "message": f'Back-off pulling image "{image}": not found',
    }
    container = {"name": "app", "image": image}
    status = {
        **container,
        "ready": False,
        "restartCount": 0,
        "state": {"waiting": waiting},
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": f"app-{number}",
            "namespace": "shop",
            "uid": str(number),
            "creationTimestamp": PAST,
        },
        "spec": {"containers": [container]},
        "status": {
            "phase": "Pending",
            "startTime": PAST,
            "containerStatuses": [status],
        },
    }


def scan(folder: Path, incidents: int) -> float:
    recording = {
        "format": "watchstand-snapshot",
        "version": 1,
        "context": "bench",
        "recorded_at": "2027-01-01T01:00:00Z",
        "objects": [failing_pod(number) for number in range(incidents)],
    }
    (folder / "snapshot.json").write_text(json.dumps(recording))
    return cpu(folder, ["scan", "--snapshot", "snapshot.json"], 2)


def main() -> int:
    measures: list[tuple[str, Callable[[Path, int], float], int]] = [
        ("`diff`, from {} to {} objects", diff, 900),
        ("`scan --snapshot`, from {} to {} incidents", scan, 200),
    ]
    print("| Measure | CPU | Times | Target |\n|---|---|---|---|")
    worst = 0.0
    for name, measure, size in measures:
        with (
            tempfile.TemporaryDirectory() as one,
            tempfile.TemporaryDirectory() as other,
        ):
            small, large = measure(Path(one), size), measure(Path(other), size * 10)
        worst = max(worst, large / small)
        title = name.format(f"{size:,}", f"{size * 10:,}")
        print(
            f"| {title} | {small:.2f} s, {large:.2f} s | {large / small:.1f} | {TARGET} |",
            flush=True,
        )
    return 2 if worst > TARGET else 0


if __name__ == "__main__":
    sys.exit(main() if len(sys.argv) == 2 else __doc__)
