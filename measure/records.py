"""Writes of lessons, plans and settings, each with the means to tell whether it was lost."""

import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from churn import BASE, Fault, Project, expect

PLAN_FILE = ".opencode/plans/PLAN.md"
PLAN = """# Plan: endure

> Generated against commit {commit} on branch main

### Task 1: {title} (slug: endure)

- Evidence: `{base}:1` (at {commit:.10})
- Scope:
  - In: `{base}`
- Acceptance criteria:
  - [ ] Nothing is lost
- Verification gates:
  1. `true` – expected: exit 0
- STOP conditions:
  - The evidence is gone
"""
# Older entries are removed, so that the records do not grow.
MAX_ENTRIES = 8
KINDS = ["lesson", "note", "plan", "choice", "switch"]


@dataclass
class Write:
    """A command that takes the record of one kind to `after`, by way of a file in `folder`."""

    kind: str
    arguments: list[str]
    after: Any
    folder: Path


class Records:
    """What a project's records must hold, going by the writes that Nexus has confirmed."""

    def __init__(self, project: Project) -> None:
        self.project = project
        # Switching the project itself off would refuse the questions about it.
        self.spare = project.root.with_name(f"{project.root.name}-spare")
        self.spare.mkdir()
        self.known: dict[str, Any] = {"lesson": [], "note": [], "choice": None, "switch": False}
        self.draft_plan("Begin")

    def draft_plan(self, title: str) -> None:
        """As its author would, with an anchor that has moved since."""
        self.project.write("plan.tmp", PLAN.format(commit=self.project.first_commit, title=title, base=BASE))
        (self.project.root / PLAN_FILE).parent.mkdir(parents=True, exist_ok=True)
        self.project.move("plan.tmp", PLAN_FILE)
        self.known["plan"] = self.read("plan")

    def entries(self, kind: str) -> dict[str, str]:
        """The id of each lesson or note, by its text."""
        listed = (
            self.project.ask("lessons", "list")["lessons"] if kind == "lesson" else self.project.ask("note")["notes"]
        )
        return {entry["text"]: entry["id"] for entry in listed}

    def prepare(self, kind: str, rng: Random) -> Write:
        text, own = f"Remember number {rng.randrange(10**9)}", self.project.root / ".opencode"
        known = self.known[kind]
        if kind == "plan":
            self.draft_plan(text)
            return Write(kind, ["reconcile", "--fix"], self.known[kind].replace(":1`", ":2`"), own / "plans")
        if kind == "choice":
            mode = "checkpoint" if known == "continuous" else "continuous"
            return Write(kind, ["plan", "set", "--mode", mode], mode, own)
        if kind == "switch":
            return Write(
                kind, ["repos", "add" if known else "off", str(self.spare)], not known, self.project.daemon.home
            )
        add, remove, folder = {
            "lesson": (["lessons", "add", "--files", BASE], ["lessons", "remove"], own / "knowledge/lessons"),
            "note": (["note"], ["note", "--remove"], own / "knowledge"),
        }[kind]
        if len(known) < MAX_ENTRIES:
            return Write(kind, [*add, text], sorted([*known, text]), folder)
        return Write(kind, [*remove, self.entries(kind)[known[0]]], known[1:], folder)

    def read(self, kind: str) -> Any:
        if kind == "plan":
            # Without what else reconciling writes: the anchor's pin, and a dated line.
            return re.sub(r" \(at \w+\)|\n> Reconciled .*\n", "", (self.project.root / PLAN_FILE).read_text())
        if kind == "choice":
            return self.project.ask("plan", "show")["execution_mode"]
        if kind == "switch":
            states = {repo["root"]: repo["state"] for repo in self.project.ask("repos")["repos"]}
            return states.get(str(self.spare)) == "off"
        return sorted(self.entries(kind))

    def settle(self, write: Write, is_confirmed: bool) -> None:
        """A confirmed write must be there. Any other must be there whole or not at all."""
        found = self.read(write.kind)
        if is_confirmed or found != self.known[write.kind]:
            expect(f"{self.project.root.name}: the {write.kind} after {write.arguments}", found, write.after)
        self.known[write.kind] = found

    def check(self) -> None:
        for kind in KINDS:
            expect(f"{self.project.root.name}: a {kind} was lost", self.read(kind), self.known[kind])


def is_lost_write(fault: Fault) -> bool:
    """Whether a command said that the daemon died under it, and what to do next."""
    return "exited 3: error: the daemon did not answer" in str(fault) and "hint:" in str(fault)
