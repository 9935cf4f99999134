#!/usr/bin/env python3
"""Times whole processes with 10,000 lessons made from a repository's commits, beside `blast FILE` with none."""

import argparse
import dataclasses
import itertools
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import NEXUS, Daemon, daemon, git
from history import commits, write_lessons

RUNS = 100
# A file that changed this recently is read again at each question, since its stats prove nothing yet.
SETTLING_SECONDS = 3.5


def measure(nexus: Daemon, repo: Path, label: str, commands: Iterable[list[str]]) -> None:
    times = []
    for arguments in itertools.islice(commands, RUNS):
        started = time.perf_counter()
        subprocess.run([NEXUS, "-C", repo, *arguments], env=nexus.env, check=True, stdout=subprocess.DEVNULL)
        times.append((time.perf_counter() - started) * 1000)
    print(f"{label:<44}{statistics.median(times):8.2f} ms   slowest {max(times):7.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--lessons", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, daemon() as nexus:
        repo = Path(scratch).resolve() / "repo"
        git(Path(), "clone", "-q", str(arguments.repo), str(repo))
        history = commits(repo, arguments.lessons)
        numbered = zip(range(arguments.lessons), itertools.cycle(history))
        lessons = [dataclasses.replace(commit, id=f"{number:08x}") for number, commit in numbered]
        # Files in proportion to how often they change, so the ones with most lessons are asked about most.
        touched = [(it.subject, file) for it in history for file in it.files if file.endswith((".ts", ".tsx", ".js"))]
        asked = random.Random(1).sample([it for it in touched if (repo / it[1]).is_file()], RUNS)

        def each(label: str, *words: str) -> None:
            commands = ([word.format(file=file, subject=subject) for word in words] for subject, file in asked)
            measure(nexus, repo, label, commands)

        def after_edits(files: list[str], *command: str) -> Iterator[list[str]]:
            for file in files:
                with (repo / file).open("a") as source:
                    source.write(f"\nexport const added{time.time_ns()} = 1\n")
                yield list(command)

        changed = [file for _, file in asked[:5]]
        measure(nexus, repo, "context after an edit, no lessons", after_edits(changed * 8, "context"))
        nexus.run("-C", str(repo), "note", "--kind", "objective", "Measure the context")
        time.sleep(SETTLING_SECONDS)
        each("blast FILE, no lessons", "blast", "{file}")
        write_lessons(repo, lessons)
        measure(nexus, repo, "first list: index, and read all renames", [["lessons", "list"]])
        time.sleep(SETTLING_SECONDS)
        each("blast FILE", "blast", "{file}")
        each("context", "context")
        each("lessons search --files FILE", "lessons", "search", "--files", "{file}")
        each("lessons search SUBJECT", "lessons", "search", "--", "{subject}")
        each("lessons search SUBJECT --files FILE", "lessons", "search", "--files", "{file}", "--", "{subject}")
        each(
            "the same, --json --limit 10",
            "lessons",
            "search",
            "--json",
            "--limit=10",
            "--files={file}",
            "--",
            "{subject}",
        )
        each("lessons search --files FILE --json (all)", "lessons", "search", "--json", "--files", "{file}")
        measure(nexus, repo, "context after an edit", after_edits(changed * 8, "context"))
        each("instructions", "instructions")
        measure(nexus, repo, "lessons reflect", [["lessons", "reflect"]])
        measure(nexus, repo, "lessons add", (["lessons", "add", "Timed", "--files", file] for _, file in asked[:10]))


if __name__ == "__main__":
    main()
