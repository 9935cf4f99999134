"""Scores Nexus against what an oracle in tests/oracle says about a checkout. Exits 1 below a target."""

import argparse
import json
import re
import statistics
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import members
from harness import Daemon, daemon

Pair = tuple[str, str]
Truth = dict[str, Any]


def report(name: str, wanted: set[Pair], found: set[Pair], false: set[Pair], verbose: bool) -> tuple[float, float]:
    missed = wanted - found
    if verbose:
        for label, pairs in (("missed", missed), ("false", false)):
            for pair in sorted(pairs):
                print(label, *pair, sep="\t")
    recall, precision = 1 - len(missed) / len(wanted), 1 - len(false) / max(len(found), 1)
    print(f"{name}: recall {recall:.2%}, precision {precision:.2%}, of {len(wanted)}")
    return recall, precision


def fold(edges: Iterable[Pair]) -> set[Pair]:
    """x.d.ts and x.js are one module: the compiler picks the first, the runtime the second."""
    return {(source, re.sub(r"\.d\.([cm]?)ts$", r".\1js", target)) for source, target in edges}


def score_edges(nexus: Daemon, repo: Path, truth: Truth, verbose: bool) -> tuple[float, float]:
    files, undecided = set(truth["files"]), set(truth["undecided"])
    edges = [(it["from"], it["to"]) for it in nexus.get("/graph", repo=repo)["edges"] if it["relation"] == "imports"]
    wanted, found = fold(truth["edges"]), fold(edge for edge in edges if files.issuperset(edge))
    false = {edge for edge in found - wanted - fold(truth["allowed"]) if edge[0] not in undecided}
    return report("edges", wanted, found, false, verbose)


def score_symbols(nexus: Daemon, repo: Path, truth: Truth, verbose: bool) -> tuple[float, float]:
    files, undecided = set(truth["files"]), set(truth["undecided"])
    wanted, maybe = (
        {(name, user) for name, users in truth[key].items() for user in users} for key in ("symbols", "maybe")
    )
    found = set()
    for name in {*truth["symbols"], *truth["maybe"]}:
        answer = nexus.get("/blast", repo=repo, target=name, depth=1) or {"impacts": []}
        found |= {(name, impact["file"]) for impact in answer["impacts"] if impact["file"] in files}
    found -= maybe
    return report("users", wanted, found, {pair for pair in found - wanted if pair[1] not in undecided}, verbose)


def score_tests(nexus: Daemon, repo: Path, truth: Truth, verbose: bool) -> tuple[float, float]:
    listed, total, early, sizes = 0, 0, 0, []
    for name, ran in truth["ran"].items():
        answer = nexus.get("/tests", repo=repo, target=name) or {"tests": []}
        # Of a test that was no part of the recorded run, nothing is known.
        tests = [test["file"] for test in answer["tests"] if test["file"] in truth["tests"]]
        listed, total = listed + len(set(ran) & set(tests)), total + len(ran)
        early += bool(set(ran) & set(tests[:3]))
        sizes.append(len(answer["tests"]))
        if verbose and set(ran) - set(tests):
            print("missed", name, *sorted(set(ran) - set(tests)), sep="\t")
        if verbose and not set(ran) & set(tests[:3]):
            print("late", name, *tests[:3], "ran:", *ran[:3], sep="\t")
    print(
        f"tests: {listed / total:.2%} of {total} listed; one in the first three for {early / len(sizes):.2%} of "
        f"{len(sizes)} functions; median list {statistics.median(sizes):g} test files"
    )
    return listed / total, early / len(sizes)


def score_members(nexus: Daemon, repo: Path, truth: Truth, options: argparse.Namespace) -> list[bool]:
    """Whether each target is met. Fields are held to recall and precision only."""
    met = []
    has_fields = not options.no_fields and any(member["kind"] == "field" for member in truth["members"])
    for kind in ("method", "field") if has_fields else ("method",):
        chosen = members.choose(truth["members"], kind, options.sample)
        score = members.score(nexus, repo, chosen, set(truth["files"]), options.verbose)
        print(f"{kind}s: {score}")
        # An oracle that found no user of any method proves nothing.
        met.append(kind == "field" or score.users > 0)
        for name, share in score.shares().items():
            if kind == "method" or name in ("recall", "precision"):
                target = getattr(options, name)
                met.append(share <= target if name == "possible" else share >= target)
                if not met[-1]:
                    print(f"{kind}s: {name} misses its target of {target:.2%}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--edges", type=float, default=0.999, help="the least recall and precision of edges")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each miss")
    parser.add_argument("--sample", type=int, help="ask about so many methods and fields, and not about all")
    parser.add_argument("--no-fields", action="store_true", help="ask about methods only")
    for name, target, meaning in (
        ("recall", 0.9, "the least share of a member's users that are found"),
        ("dispatch", 0.9, "the same for those that call it through an interface"),
        ("precision", 0.97, "the least share of the listed files that are right"),
        ("shown", 0.995, "the least share of users that are found or possible"),
        ("possible", 0.5, "the most that possible uses add to the list"),
    ):
        parser.add_argument(f"--{name}", type=float, default=target, help=f"{meaning} (default {target})")
    options = parser.parse_args()
    truth = json.loads(options.truth.read_text())
    measures = {
        "edges": (score_edges, (options.edges, options.edges)),
        "symbols": (score_symbols, (0.995, 0.97)),
        "ran": (score_tests, (0.995, 0.9)),
    }
    met = []
    with daemon() as nexus:
        for key, (score, targets) in measures.items():
            if truth.get(key):
                figures = score(nexus, options.repo.resolve(), truth, options.verbose)
                met += [figure >= target for figure, target in zip(figures, targets, strict=True)]
        if "members" in truth:
            met += score_members(nexus, options.repo.resolve(), truth, options)
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
