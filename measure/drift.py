"""Measures `nexus drift` on a copy of a TypeScript repository: its accuracy over real history, or its speed."""

import argparse
import json
import random
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from bench import Bench
from harness import NEXUS, Daemon, copy_of, git

# By file and name: the first line, and the digests of all that declares the name.
Declarations = dict[tuple[str, str], tuple[int, tuple[str, ...]]]
TASKS = 20


def declarations(repo: Path) -> Declarations:
    script = Path(__file__).with_name("declarations.cjs")
    found: Declarations = {}
    for file, entries in json.loads(subprocess.check_output(["node", script, repo])).items():
        for name, line, digest in entries:
            first, digests = found.get((file, name), (line, ()))
            found[file, name] = (first, (*digests, digest))
    return found


def write_plan(repo: Path, commit: str, tasks: list[list[tuple[str, int]]]) -> None:
    text = f"# Plan: measured\n> Generated against commit {commit}\n"
    for number, anchors in enumerate(tasks, 1):
        evidence = "".join(f"  - `{file}:{line}`\n" for file, line in anchors)
        text += f"\n### Task {number}: Step {number}\n- Evidence:\n{evidence}- Scope:\n  - In: `{anchors[0][0]}`\n"
        text += "- Acceptance criteria:\n  - [ ] It works\n- Verification gates:\n  1. `true` - expected: exit 0\n"
    (repo / ".opencode/plans").mkdir(parents=True, exist_ok=True)
    (repo / ".opencode/plans/PLAN.md").write_text(text)


def history(repo: Path, back: int) -> tuple[str, Declarations, Declarations]:
    head, old = git(repo, "rev-parse", "HEAD", f"HEAD~{back}").split()
    git(repo, "checkout", "-q", old)
    before = declarations(repo)
    git(repo, "checkout", "-q", "-B", "main", head)
    return old, before, declarations(repo)


def true_places(repo: Path, old: str, before: Declarations, after: Declarations) -> dict[Any, list[tuple[str, int]]]:
    """Where each declaration stands unchanged: in its own file, or else in any that did not have it."""
    rows = git(repo, "diff", "--name-status", "--diff-filter=R", "-M", "-l0", old, "HEAD").splitlines()
    renamed = {row.split("\t")[1]: row.split("\t")[2] for row in rows}
    former = {new: old for old, new in renamed.items()}
    newcomers = defaultdict(list)
    for (file, name), (line, digests) in after.items():
        if (file, name) not in before:
            newcomers[name, digests].append((file, line, (former.get(file), name) in before))
    places = {}
    for (file, name), (_, digests) in before.items():
        successor = renamed.get(file, file)
        line, now = after.get((successor, name), (0, ()))
        if now == digests:
            places[file, name] = [(successor, line)]
        elif (file, name) in after:
            places[file, name] = []
        else:
            places[file, name] = [(new, line) for new, line, had_it in newcomers[name, digests] if not had_it]
    return places


def accuracy(nexus: Daemon, repo: Path, back: int, verbose: bool) -> None:
    old, before, after = history(repo, back)
    places = true_places(repo, old, before, after)
    # A line that declares two names stands for neither.
    sharing = Counter((file, line) for (file, _), (line, _) in before.items())
    anchors = {(file, line): name for (file, name), (line, _) in before.items() if sharing[file, line] == 1}
    write_plan(repo, old, [list(anchors)])
    reported = {(it["path"], it["line"]): it for it in nexus.get("/drift", repo=repo)["anchors"]}
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for anchor, name in anchors.items():
        truth, report = places[anchor[0], name], reported.get(anchor, {"state": "not read", "now": None})
        now = report["now"] and (report["now"]["path"], report["now"]["line"])
        if not truth:
            kinds, is_right = ["changed or gone"], report["state"] in ("changed", "gone")
        elif anchor in truth:
            kinds, is_right = ["same"], report["state"] == "same"
        else:
            kinds = ["moved", *(["moved to another file"] if truth[0][0] != anchor[0] else [])]
            is_right = report["state"] == "moved" and now in truth
        total.update(kinds)
        right.update(kinds if is_right else [])
        if verbose and not is_right:
            print(f"{anchor[0]}:{anchor[1]} {name}: {kinds[-1]} {truth[:2]}, but Nexus says {report['state']} {now}")
    print(f"{len(anchors)} declarations at {old[:7]}, {back} commits back")
    for kind in sorted(total):
        print(f"{kind:<24}{right[kind]:6} of {total[kind]:<6}{right[kind] / total[kind]:8.2%}")


def speed(nexus: Daemon, repo: Path, back: int) -> None:
    """Five anchors a task; half the tasks are merged, and one is under way."""
    old, before, _ = history(repo, back)
    anchors = random.Random(1).sample([(file, line) for (file, _), (line, _) in before.items()], 5 * TASKS)
    anchors.sort(key=lambda anchor: not (repo / anchor[0]).exists())
    tasks = [anchors[number::TASKS] for number in range(TASKS)]
    write_plan(repo, old, tasks)
    for key, value in (("user.name", "Bench"), ("user.email", "bench@example.com")):
        git(repo, "config", key, value)

    def run(line: str) -> None:
        nexus.run("-C", str(repo), *line.split())

    run("plan set --branches isolated --mode continuous --base main")
    for number in range(1, TASKS // 2 + 2):
        run(f"task start {number} --force")
        with (repo / tasks[number - 1][0][0]).open("a") as source:
            source.write(f"export const step{number} = {number};\n")
        git(repo, "commit", "-qam", f"[task-{number}] Step")
        run("gates run")
        if number <= TASKS // 2:
            for role in ("spec-reviewer", "code-reviewer"):
                run(f"task handoff --role {role} --verdict APPROVED")
            run("task done")
            run("task finish --merge")
    bench, ask = Bench(nexus, repo), [NEXUS, "-C", str(repo)]
    commands = {"blast FILE": ["blast", "{}"], "drift": ["drift"], "next": ["next"], "status": ["status"]}
    for label, command in commands.items():
        bench.time(f"{label}, warming up", ask + command)
    for label, command in commands.items():
        bench.time(label, ask + command)
    for label in list(commands)[1:]:
        print(f"{label} / blast FILE: {bench.medians[label] / bench.medians['blast FILE']:.2f}")
    for label, command in commands.items():
        bench.time(f"edit, then {label}", ask + command, runs=10, before=bench.edit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("repo", type=Path)
    parser.add_argument("--back", type=int, default=400, help="how many commits back the plan is written")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each wrong answer")
    arguments = parser.parse_args()
    with copy_of(arguments.repo) as (nexus, repo):
        git(repo, "remote", "remove", "origin")
        if arguments.measure == "accuracy":
            accuracy(nexus, repo, arguments.back, arguments.verbose)
        else:
            speed(nexus, repo, arguments.back)


if __name__ == "__main__":
    main()
