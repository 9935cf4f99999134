"""Replays a repository's last commits, and prints how their levels are distributed."""

import argparse
from collections import Counter
from pathlib import Path

from harness import daemon, git


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("-v", "--verbose", action="store_true", help="give the first reason of each HIGH or UNKNOWN")
    options = parser.parse_args()
    levels: Counter[str] = Counter()
    with daemon() as nexus:
        for commit in git(options.repo, "rev-list", "--first-parent", f"-{options.commits}", "HEAD").split():
            report = nexus.get("/blast", repo=options.repo.resolve(), range=commit, limit=1)
            levels[report["level"]] += 1
            if options.verbose and report["level"] in ("HIGH", "UNKNOWN"):
                print(commit[:8], report["level"], report["reasons"][0], *report["problems"])
    print(", ".join(f"{level} {levels[level]}" for level in ("LOW", "MEDIUM", "UNKNOWN", "HIGH")))


if __name__ == "__main__":
    main()
