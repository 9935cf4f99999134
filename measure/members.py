"""How well `blast FILE:LINE --depth 1` names the files that use a method or field.

A member's own file, and files that the compiler did not read, count for nothing.
"""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from harness import Daemon


class Member(TypedDict):
    """One of the `members` of a truth file."""

    name: str
    kind: str
    file: str
    line: int
    # The files in which the compiler binds a name to this very member.
    users: list[str]
    # The files that call it through an interface or abstract method of the repository, which it implements.
    dispatched: list[str]
    # Right either way: they override it, use what it overrides or is overridden by, use an interface of the same
    # shape, or spell its name on a value whose type the compiler does not know.
    maybe: list[str]


@dataclass
class Score:
    """Counts of pairs of a member and a file."""

    users: int = 0
    found: int = 0
    dispatched: int = 0
    reached: int = 0
    false: int = 0
    shown: int = 0
    possible: int = 0

    def shares(self) -> dict[str, float]:
        """The figures, without those of which the oracle has no case."""
        right = self.found + self.reached
        fractions = {
            "recall": (self.found, self.users),
            "dispatch": (self.reached, self.dispatched),
            "precision": (right, right + self.false),
            "shown": (self.shown, self.users + self.dispatched),
            "possible": (self.possible, right),
        }
        return {name: part / whole for name, (part, whole) in fractions.items() if whole}

    def __str__(self) -> str:
        shares = ", ".join(f"{name} {share:.2%}" for name, share in self.shares().items())
        return f"{shares}, of {self.users} users and {self.dispatched} through interfaces"


def in_order(members: list[Member]) -> list[Member]:
    """An order that does not depend on the oracle's, so that a seeded choice is the same each time."""
    return sorted(members, key=lambda member: (member["file"], member["line"], member["name"]))


def choose(members: list[Member], kind: str, sample: int | None) -> list[Member]:
    """Those of a kind that have a line to themselves, since the line is what names them."""
    on_line = Counter((member["file"], member["line"]) for member in members)
    alone = [it for it in in_order(members) if it["kind"] == kind and on_line[it["file"], it["line"]] == 1]
    return random.Random(1).sample(alone, min(sample, len(alone))) if sample else alone


def score(nexus: Daemon, repo: Path, members: list[Member], files: set[str], verbose: bool) -> Score:
    total = Score()
    for member in members:
        target, others = f"{member['file']}:{member['line']}", files - {member["file"]}
        answer = nexus.get("/blast", repo=repo, target=target, depth=1) or {}
        found, possible = ({it["file"] for it in answer.get(key, [])} & others for key in ("impacts", "possible"))
        users = set(member["users"]) & others
        dispatched = (set(member["dispatched"]) & others) - users
        wanted, maybe = users | dispatched, set(member["maybe"])
        false = found - wanted - maybe
        total.users += len(users)
        total.found += len(users & found)
        total.dispatched += len(dispatched)
        total.reached += len(dispatched & found)
        total.false += len(false)
        total.shown += len(wanted & (found | possible))
        total.possible += len(possible - found - maybe)
        if verbose:
            for label, wrong in (("missed", users - found), ("undispatched", dispatched - found), ("false", false)):
                for file in sorted(wrong):
                    print(label, member["name"], target, file, *["possible"] * (file in possible - found), sep="\t")
    return total
