"""Measures how often a relevant lesson is among the first three, on a copy of a repository with long history.

Each query is a commit: its subject and the files that it changes. The lessons are the 1,000 commits before it, and the
work tree is its parent's. A lesson is relevant if, by `git blame`, it wrote a line of source code that the query's
commit changes or deletes. No ranking here sees lines or blame.
"""

import argparse
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import Daemon, copy_of, git
from history import Commit, commits, write_lessons

LESSONS, TOP, TAIL_CHARS = 1_000, 3, 2_500
SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|py|go|rs|java)$")


def authors_of_changed_lines(repo: Path, commit: Commit, since: Commit) -> set[str]:
    authors: set[str] = set()
    for file in filter(SOURCE.search, commit.files):
        diff = git(repo, "diff", "-U0", "--no-renames", f"{commit.id}^", commit.id, "--", file)
        hunks = re.findall(r"^@@ -(\d+)(?:,(\d+))? ", diff, re.MULTILINE)
        if ranges := [f"-L{start},+{count or 1}" for start, count in hunks if count != "0"]:
            blame = git(repo, "blame", "-l", "-s", "--first-parent", *ranges, f"{since.id}..{commit.id}^", "--", file)
            authors.update(re.findall(r"^[0-9a-f]{8}", blame, re.MULTILINE))
    return authors


def cases(repo: Path, count: int) -> Iterator[tuple[Commit, list[Commit], set[str]]]:
    """The newest commits that have a relevant lesson, each with its lessons and the ids of the relevant ones."""
    history = commits(repo, 5 * LESSONS)
    for at in range(len(history) - 1, LESSONS, -1):
        lessons = history[at - LESSONS : at]
        relevant = authors_of_changed_lines(repo, history[at], history[at - LESSONS - 1]) & set(ids(lessons))
        if relevant and count > 0:
            count -= 1
            yield history[at], lessons, relevant
        if count == 0:
            return


def ids(lessons: list[Commit]) -> list[str]:
    return [lesson.id[:8] for lesson in lessons]


def tail(lessons: list[Commit]) -> list[Commit]:
    """Every entry of which any part is in the end of the file."""
    count, length = 0, 0
    while length < TAIL_CHARS:
        count += 1
        length += len(lessons[-count].as_lesson())
    return lessons[-count:]


def plain_bm25(query: Commit, lessons: list[Commit]) -> list[Commit]:
    """Over the words of subjects, bodies and paths, with k1 = 1.2 and b = 0.75. Ties go to the newer lesson."""

    def words(*texts: str) -> Counter[str]:
        return Counter(re.findall(r"\w+", " ".join(texts).lower()))

    documents = [words(it.subject, it.body, *it.files) for it in lessons]
    average = sum(document.total() for document in documents) / len(documents)
    scores = [0.0] * len(documents)
    for word in words(query.subject, *query.files):
        having = [at for at, document in enumerate(documents) if word in document]
        idf = math.log(1 + (len(documents) - len(having) + 0.5) / (len(having) + 0.5))
        for at in having:
            times = documents[at][word]
            scores[at] += idf * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * documents[at].total() / average))
    return [lessons[at] for at in sorted(range(len(lessons)), key=lambda at: (scores[at], at))[-TOP:]]


def answers(nexus: Daemon, repo: Path, query: Commit, lessons: list[Commit]) -> dict[str, list[str]]:
    def search(**parameters: str) -> list[str]:
        answer = nexus.get("/lessons/search", repo=repo, limit=TOP, **parameters)
        return [lesson["id"] for lesson in answer["lessons"]] if answer else []

    git(repo, "checkout", "-q", "--detach", f"{query.id}^")
    write_lessons(repo, lessons)
    files = ",".join(query.files)
    return {
        "Nexus, files and subject": search(files=files, text=query.subject),
        "Nexus, files only": search(files=files),
        "Nexus, subject only": search(text=query.subject),
        "Plain BM25, files and subject": ids(plain_bm25(query, lessons)),
        "Newest three that name a file": ids([it for it in lessons if set(it.files) & set(query.files)][-TOP:]),
        "Tail of the file, three entries": ids(lessons[-TOP:]),
        "Tail of the file, 2,500 characters": ids(tail(lessons)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--queries", type=int, default=200)
    arguments = parser.parse_args()
    hits: Counter[str] = Counter()
    asked = 0
    with copy_of(arguments.repo) as (nexus, repo):
        print(f"{arguments.repo.name} at {git(repo, 'rev-parse', '--short', 'HEAD').strip()}")
        # Oldest first, so that the daemon has never seen a rename that is still to come.
        for query, lessons, relevant in reversed(list(cases(repo, arguments.queries))):
            asked += 1
            for method, found in answers(nexus, repo, query, lessons).items():
                hits[method] += not relevant.isdisjoint(found)
    if not asked:
        raise SystemExit(f"the history is too short: it needs more than {LESSONS} commits")
    for method, count in hits.items():
        print(f"{method:<38}{count:4} of {asked}  {count / asked:6.1%}")


if __name__ == "__main__":
    main()
