"""Times whole processes with lessons and concepts made from a repository's commits, and with a plan."""

import argparse
import dataclasses
import itertools
import json
import random
import statistics
import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import NEXUS, Daemon, copy_of, git
from history import Commit, commits, write_lessons

RUNS = 50
# A file that changed this recently is read again at each question, since its stats prove nothing yet.
SETTLING_SECONDS = 0.5


def milliseconds(nexus: Daemon, repo: Path, arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([NEXUS, "-C", repo, *arguments], env=nexus.env, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - started) * 1000


def measure(nexus: Daemon, repo: Path, label: str, commands: Iterable[list[str]]) -> None:
    times = [milliseconds(nexus, repo, arguments) for arguments in commands]
    print(f"{label:<44}{statistics.median(times):8.2f} ms   slowest {max(times):7.1f}", flush=True)


def write_concepts(repo: Path, history: list[Commit]) -> None:
    folder = repo / ".opencode/knowledge/concepts"
    folder.mkdir(parents=True)
    for commit in history:
        (folder / f"{commit.id}.md").write_text(f"---\nfiles: {json.dumps(commit.files)}\n---\n{commit.subject}\n")


def write_plan(repo: Path, files: Iterable[str]) -> None:
    tasks = (
        f"## Task {number}: Tidy\n- Depends on: {number - 1 or 'none'}\n- Evidence: `{file}:1`\n- In: `{file}`\n"
        "- Acceptance: it is tidy\n- Gates: `npm test`\n- STOP if it moved\n"
        for number, file in enumerate(files, 1)
    )
    path = repo / ".opencode/plans/PLAN.md"
    path.parent.mkdir(parents=True)
    path.write_text(f"# Plan: tidy\nplan_commit: {git(repo, 'rev-parse', 'HEAD')}\n{''.join(tasks)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--lessons", type=int, default=10_000)
    parser.add_argument("--concepts", type=int, default=300)
    parser.add_argument("--tasks", type=int, default=30)
    arguments = parser.parse_args()
    with copy_of(arguments.repo) as (nexus, repo):
        history = commits(repo, arguments.lessons)
        numbered = zip(range(arguments.lessons), itertools.cycle(history))
        lessons = [dataclasses.replace(commit, id=f"{number:08x}") for number, commit in numbered]
        # Files in proportion to how often they change, so the ones with most lessons are asked about most.
        touched = [(it.subject, file) for it in history for file in it.files if file.endswith((".ts", ".tsx", ".js"))]
        asked = random.Random(1).sample([it for it in touched if (repo / it[1]).is_file()], RUNS)

        def each(label: str, *words: str) -> None:
            """Each run follows a `blast FILE`, so that other work on the machine slows both alike."""
            pairs = [
                [
                    milliseconds(nexus, repo, [word.format(file=file, subject=subject) for word in command])
                    for command in (("blast", "{file}"), words)
                ]
                for subject, file in asked
            ]
            blast, own = (statistics.median(times) for times in zip(*pairs, strict=True))
            print(f"{label:<44}{own:8.2f} ms   {own / blast:4.1f} times blast FILE", flush=True)

        def after_edits(files: list[str], *command: str) -> Iterator[list[str]]:
            for file in files:
                with (repo / file).open("a") as source:
                    source.write(f"\nexport const added{time.time_ns()} = 1\n")
                yield list(command)

        changed = [file for _, file in asked[:5]]
        measure(nexus, repo, "context after an edit, no lessons", after_edits(changed * 8, "context"))
        nexus.run("-C", str(repo), "note", "--kind", "objective", "Measure the context")
        time.sleep(SETTLING_SECONDS)
        measure(nexus, repo, "blast FILE, no lessons", (["blast", file] for _, file in asked))
        write_lessons(repo, lessons)
        write_concepts(repo, history[-arguments.concepts :])
        measure(nexus, repo, "first list: index, and read all renames", [["lessons", "list"]])
        time.sleep(SETTLING_SECONDS)
        measure(nexus, repo, "blast FILE", (["blast", file] for _, file in asked))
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
        each("lessons list --stale", "lessons", "list", "--stale")
        measure(nexus, repo, "first lessons reflect", [["lessons", "reflect"]])
        each("lessons reflect", "lessons", "reflect")
        each("memory list", "memory", "list")
        each("memory search SUBJECT", "memory", "search", "--", "{subject}")
        each("instructions", "instructions")
        measure(nexus, repo, "context after an edit", after_edits(changed * 8, "context"))
        write_plan(repo, itertools.islice(itertools.cycle(file for _, file in asked), arguments.tasks))
        git(repo, "stash", "-q")
        measure(nexus, repo, "first task start", [["task", "start", "1"]])
        time.sleep(SETTLING_SECONDS)
        each("context with a task under way", "context")
        each("plan show", "plan", "show")
        measure(nexus, repo, "the same after an edit: context", after_edits(changed * 8, "context"))
        measure(nexus, repo, "lessons add", (["lessons", "add", "Timed", "--files", file] for _, file in asked[:10]))


if __name__ == "__main__":
    main()
