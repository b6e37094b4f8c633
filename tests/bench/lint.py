#!/usr/bin/env python3
"""Times `watchstand lint` against `grep -r` on a generated Spring project.

Usage: tests/bench/lint.py BINARY

It fails if 1,000 prompts and 5,000 Java files take more than 10 times as long as grep,
or if a project of twice that size takes more than 2.5 times as long again.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROMPTS = 1000
PLAIN_CLASSES_PER_PROMPT = 4
FAULTY_EVERY = 50
RUNS = 7

PROMPT = """\
Summarise this report on {topic} for a reader who has two minutes.
Keep every figure as it is written, and say so when the report does not cover something.

<report>
{report}
</report>
"""

SERVICE = """\
package app.part@P@;

import java.util.Map;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.io.Resource;
import org.springframework.stereotype.Service;

@Service
public class Summary@N@ {
    private static final String TOPIC = "topic";
    private final ChatClient chat;

    @Value("classpath:/prompts/summary-@N@.st")
    private Resource prompt;

    public Summary@N@(ChatClient.Builder builder) {
        this.chat = builder.build();
    }

    public String summarise(String topic, String report) {
        Map<String, Object> values = Map.of(TOPIC, topic, "report", report);
        return chat.prompt().user(u -> u.text(prompt).params(values)).call().content();
    }
}
"""

PLAIN_METHOD = """
    /** Adds up the amounts that are above the threshold. */
    public long total@M@(List<Long> amounts, long threshold) {
        return amounts.stream().filter(amount -> amount > threshold).mapToLong(a -> a).sum();
    }
"""


def generate(root: Path, prompts: int) -> None:
    """One service feeds each prompt; the other classes have nothing to do with prompts."""
    folder = root / "src/main/resources/prompts"
    folder.mkdir(parents=True)
    methods = "".join(PLAIN_METHOD.replace("@M@", str(m)) for m in range(12))
    for n in range(prompts):
        part = n // 20
        package = root / f"src/main/java/app/part{part}"
        package.mkdir(parents=True, exist_ok=True)
        fault = "Sign as {author}.\n" if n % FAULTY_EVERY == 0 else ""
        (folder / f"summary-{n}.st").write_text(PROMPT + fault)
        service = SERVICE.replace("@N@", str(n)).replace("@P@", str(part))
        (package / f"Summary{n}.java").write_text(service)
        for k in range(PLAIN_CLASSES_PER_PROMPT):
            name = f"Ledger{n}x{k}"
            head = f"package app.part{part};\n\nimport java.util.List;\n\n"
            body = f"public class {name} {{{methods}}}\n"
            (package / f"{name}.java").write_text(head + body)


def timed(command: list[str], home: Path) -> tuple[float, bytes]:
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    started = time.perf_counter()
    # Into a pipe, because grep stops at its first match when it writes to /dev/null.
    run = subprocess.run(command, capture_output=True, env=environment, check=False)
    return time.perf_counter() - started, run.stdout


def measure(binary: str, prompts: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        generate(root, prompts)
        lint = [binary, "lint", folder, "-o", "json"]
        grep = ["grep", "-r", "ChatClient", folder]
        files = json.loads(timed(lint, root)[1])["files"]
        traced = sum(file["route"] == "rendered" for file in files)
        blocked = sum(file["verdict"] == "BLOCK" for file in files)
        if (traced, blocked) != (prompts, prompts // FAULTY_EVERY):
            sys.exit(f"wrong result: {traced} traced and {blocked} blocked")
        pairs = [(timed(lint, root)[0], timed(grep, root)[0]) for _ in range(RUNS)]
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    java = prompts * (1 + PLAIN_CLASSES_PER_PROMPT)
    print(
        f"{prompts} prompts, {java} Java files: lint {ours * 1000:.0f} ms, "
        f"grep {theirs * 1000:.0f} ms, {ours / theirs:.1f} times"
    )
    return ours, theirs


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary = str(Path(sys.argv[1]).resolve())
    ours, theirs = measure(binary, PROMPTS)
    doubled, _ = measure(binary, 2 * PROMPTS)
    print(f"twice the size takes {doubled / ours:.1f} times as long")
    return int(ours > 10 * theirs or doubled > 2.5 * ours)


if __name__ == "__main__":
    sys.exit(main())
