"""Turns a repository's commits into lessons, for the scripts that measure them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import git

LESSONS_FOLDER = ".opencode/knowledge/lessons"
MAX_FILES = 30
MAX_BODY_CHARS = 400


@dataclass
class Commit:
    id: str
    date: str
    subject: str
    body: str
    files: list[str]

    def as_lesson(self) -> str:
        files = ", ".join(f"`{file}`" for file in self.files)
        return (
            f"# [{self.date}] {self.subject}\n\nLesson:\n- {self.body or self.subject}\n"
            f"- Applicable when: a task touches {files}\n"
        )


def commits(repo: Path, count: int) -> list[Commit]:
    """Those of the last `count` commits on the first-parent line that are no sweep, oldest first."""
    options = ["--first-parent", "--no-renames", "--name-only", "--format=%x01%H%x02%cs%x02%s%x02%b%x02"]
    found = []
    for record in git(repo, "-c", "core.quotePath=false", "log", f"-{count}", *options).split("\x01")[1:]:
        commit, date, subject, body, names = record.split("\x02")
        files = names.strip().splitlines()
        if 0 < len(files) <= MAX_FILES:
            found.append(Commit(commit, date, subject, " ".join(body.split())[:MAX_BODY_CHARS], files))
    return found[::-1]


def write_lessons(repo: Path, lessons: list[Commit]) -> None:
    """Replaces the repository's lessons. The numbers keep those of one day in order."""
    folder = repo / LESSONS_FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, lesson in enumerate(lessons):
        (folder / f"{number:06}-{lesson.id[:8]}.md").write_text(lesson.as_lesson())
