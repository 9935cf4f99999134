"""Breaks real methods one at a time in a copy of a checkout, and counts the compiler's callers that `check` names.

One round renames declarations, and another gives them a required parameter. Both take methods whose name no other
member has, and that another file calls. Exits 1 below a target.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness import Daemon, copy_of
from members import Member, in_order

TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
# JavaScript has none, since a call with too few arguments is no error there.
PARAMETERS = {".py": "added", ".go": "added int", ".rs": "added: u8", ".java": "int added"}
PARAMETERS |= dict.fromkeys(TYPESCRIPT, "added: number")


@dataclass
class Declaration:
    member: Member
    name: str
    suffix: str
    # The text of its file, on either side of its name.
    before: str
    after: str


@dataclass
class Mutation:
    member: Member
    text: str
    callers: set[str]


def read(file: Path) -> str:
    """Keeps line ends and stray bytes, so that writing the text back changes nothing else."""
    return file.read_bytes().decode(errors="surrogateescape")


def write(file: Path, text: str) -> None:
    file.write_bytes(text.encode(errors="surrogateescape"))


def has_a_twin(it: Declaration) -> bool:
    """Whether a base from a library or an overload has the name too, so that callers would survive the edit."""
    if it.suffix == ".java":
        return "@Override" in re.split(r"[;{}]\s*\n", it.before)[-1]
    if it.suffix == ".rs":
        blocks = re.findall(r"^\s*(?:unsafe |pub\S* )*(?:impl|trait)\b[^{]*", it.before, re.MULTILINE)
        return bool(blocks and re.search(r"\sfor\s", blocks[-1]))
    if it.suffix in TYPESCRIPT:
        overload = rf"^\s*((public|protected|private|static|async) )*{re.escape(it.name)}[<(]"
        return bool(re.search(overload, it.after.partition("\n")[2], re.MULTILINE))
    return False


def declarations(repo: Path, members: list[Member]) -> Iterator[Declaration]:
    namesakes = Counter(member["name"].rpartition(".")[2] for member in members)
    members = in_order(members)
    random.Random(1).shuffle(members)
    for member in members:
        name, file = member["name"].rpartition(".")[2], repo / member["file"]
        if member["kind"] != "method" or namesakes[name] > 1 or not set(member["users"]) - {member["file"]}:
            continue
        text = read(file)
        start = sum(len(line) + 1 for line in text.split("\n")[: member["line"] - 1])
        found = re.compile(rf"(?<![\w$]){re.escape(name)}(?=\??\s*[(<\[=:])").search(text, start)
        # Java's line is that of the return type, which may stand above the name.
        if found and text.count("\n", start, found.start()) <= 1:
            declaration = Declaration(member, name, file.suffix, text[: found.start()], text[found.end() :])
            if not has_a_twin(declaration):
                yield declaration


def rename(_repo: Path, it: Declaration) -> Mutation:
    return Mutation(it.member, f"{it.before}{it.name}Renamed{it.after}", set(it.member["users"]))


def bracketed(text: str, start: int) -> tuple[str, int]:
    """What stands directly in the brackets that open at `start`, and the place where they close."""
    depth, outermost = 0, ""
    for token in re.compile(r"[-=]>|<-|.", re.DOTALL).finditer(text, start):
        depth += (token[0] in ("(", "[", "{", "<")) - (token[0] in (")", "]", "}", ">"))
        if depth == 0:
            return outermost[1:], token.start()
        if depth == 1:
            outermost += token[0]
    return "", len(text)


def add_parameter(repo: Path, it: Declaration) -> Mutation | None:
    """None unless every call breaks, which an optional or variadic parameter would put in doubt."""
    lead = re.match(r"\??\s*(=\s*(async\s*)?)?", it.after)
    if not lead or it.suffix not in PARAMETERS or re.search(r"property\s+(async )?def $", it.before):
        return None
    start = lead.end()
    if it.after[start] in "<[":
        start = bracketed(it.after, start)[1] + 1
    if not it.after.startswith("(", start):
        return None
    parameters, end = bracketed(it.after, start)
    if re.search(r"=(?!>)|\?|\.\.\.|//|#" + (r"|\*" if it.suffix == ".py" else ""), parameters):
        return None
    added, head = PARAMETERS[it.suffix], it.after[:end].rstrip()
    # Go names all of the parameters or none.
    if it.suffix == ".go" and parameters.strip() and not re.search(r"\w \S", parameters):
        added = "int"
    text = f"{it.before}{it.name}{head}{'' if head[-1] in '(,' else ', '}{added}{it.after[len(head) :]}"

    # The oracle's users also take the method as a value, which is no call, and neither is a comment.
    call = re.compile(rf"^(?!\s*(#|//|/?\* )).*(?<![\w$]){re.escape(it.name)}(\?\.|!)?((::)?<.*>)?\(", re.MULTILINE)
    own = it.member["file"]
    callers = {
        file
        for file in it.member["users"]
        if not file.endswith(JAVASCRIPT) and call.search(it.before + it.after if file == own else read(repo / file))
    }
    return Mutation(it.member, text, callers) if callers - {own} else None


def measure(nexus: Daemon, repo: Path, mutations: list[Mutation], files: set[str], verbose: bool) -> Counter[str]:
    count = Counter[str]()
    for mutation in mutations:
        member, callers, file = mutation.member, mutation.callers, repo / mutation.member["file"]
        original = read(file)
        write(file, mutation.text)
        answer = nexus.get("/check", repo=repo)
        write(file, original)
        named, possible = ({it["file"] for it in answer[key]} & files for key in ("problems", "possible"))
        false = named - {*member["users"], *member["dispatched"], *member["maybe"]}
        count.update(callers=len(callers), caught=len(callers & named), shown=len(callers & (named | possible)))
        count.update(named=len(named), false=len(false))
        if verbose:
            missed = callers - named
            for label, wrong in (("missed", missed - possible), ("possible", missed & possible), ("false", false)):
                for user in sorted(wrong):
                    print(label, member["name"], f"{member['file']}:{member['line']}", user, sep="\t")
    return count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path, help="a checkout with everything committed")
    parser.add_argument("truth", type=Path, help="from an oracle in tests/oracle, with members")
    parser.add_argument("--methods", type=int, default=100, help="how many to break in each round")
    parser.add_argument("--renamed", type=float, default=0.9, help="the least share of callers named after a rename")
    parser.add_argument("--parameter", type=float, default=0.9, help="the same after a parameter is added")
    parser.add_argument("--false", type=float, default=0.01, help="the greatest share of named files that are false")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    truth = json.loads(options.truth.read_text())
    rounds: list[tuple[str, Callable[[Path, Declaration], Mutation | None], float]] = [
        ("renamed", rename, options.renamed),
        ("given a parameter", add_parameter, options.parameter),
    ]
    met = []
    with copy_of(options.repo) as (nexus, repo):
        for title, mutate, target in rounds:
            candidates = (mutate(repo, it) for it in declarations(repo, truth["members"]))
            mutations = list(islice(filter(None, candidates), options.methods))
            count = measure(nexus, repo, mutations, set(truth["files"]), options.verbose)
            caught, shown = (count[key] / max(count["callers"], 1) for key in ("caught", "shown"))
            false = count["false"] / max(count["named"], 1)
            print(
                f"{len(mutations)} methods {title}: {caught:.2%} of {count['callers']} callers named, "
                f"{shown:.2%} with the possible ones; {false:.2%} of {count['named']} named files false"
            )
            met.append(caught >= target and false <= options.false)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
