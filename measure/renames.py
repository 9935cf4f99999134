"""Renames exports one at a time in a copy of a checkout, and counts the compiler's users that `check` flags."""

import argparse
import json
import random
import re
import sys
from pathlib import Path

from harness import copy_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("truth", type=Path, help="from tests/oracle/ts-truth.cjs --symbols")
    parser.add_argument("--exports", type=int, default=200)
    options = parser.parse_args()
    symbols = list(json.loads(options.truth.read_text())["symbols"].items())
    random.Random(1).shuffle(symbols)
    renamed, users, caught = 0, 0, 0
    with copy_of(options.repo) as (nexus, repo):
        for symbol, expected in symbols:
            path, name = symbol.split("#")
            file = Path(repo, path)
            source = file.read_text()
            # A default export keeps its name whatever its declaration is called.
            if renamed == options.exports or re.search(rf"default\s+(\w+\s+)*{re.escape(name)}\b", source):
                continue
            file.write_text(re.sub(rf"(?<![\w$/.'\"-]){re.escape(name)}(?![\w$])", f"{name}Renamed", source))
            broken = {problem["file"] for problem in nexus.get("/check", repo=repo)["problems"]}
            file.write_text(source)
            # Behind a re-export that names it, the fault is that line, as it is to the compiler.
            impacts = nexus.get("/blast", repo=repo, target=symbol, depth=1)["impacts"]
            flagged = broken | {impact["file"] for impact in impacts if broken & set(impact["via"])}
            for user in sorted(set(expected) - flagged):
                print("missed", symbol, user)
            renamed, users, caught = renamed + 1, users + len(expected), caught + len(flagged & set(expected))
    print(f"{renamed} exports renamed; {caught} of their {users} users caught")
    return caught < users


if __name__ == "__main__":
    sys.exit(main())
