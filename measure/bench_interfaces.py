"""Times each command through each interface that it has, on a copy of a JS/TS repository. Prints a Markdown table.

The copy has ten changed files, a second worktree, a plan of 20 tasks with one under way, and 500 lessons.
"""

import argparse
import http.client
import json
import os
import re
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from bench import Bench
from drift import write_plan
from harness import NEXUS, copy_of, git
from history import commits, write_lessons

RUNS, COLD_RUNS = 30, 3
TASKS, LESSONS = 20, 500


class Row(NamedTuple):
    """FILE stands for a different file in each run. A route or tool is followed by its JSON, if it takes any."""

    command: str
    route: str = ""
    tool: str = ""


STEP = '"done": "Read the code", "next": "Write the test"'
ROWS = [
    Row("daemon status", "/health"),
    Row("blast FILE", "/blast?target=FILE", 'blast {"targets": ["FILE"]}'),
    Row("blast", "/blast", "blast"),
    Row("tests FILE", "/tests?target=FILE", 'tests {"targets": ["FILE"]}'),
    Row("tests", "/tests", "tests"),
    Row("check", "/check", "check"),
    Row("check --all", "/check?all=true", 'check {"all": true}'),
    Row("status", "/status"),
    Row("overlap", "/overlap"),
    Row("graph deps FILE", "/graph/deps?file=FILE"),
    Row("graph why FILE HUB", "/graph/why?from=FILE&to=HUB"),
    Row("graph outline FILE", "/graph/outline?file=FILE", 'find {"file": "FILE"}'),
    Row("graph find get", "/graph/find?name=get", 'find {"name": "get"}'),
    Row("graph hubs", "/graph/hubs"),
    Row("graph cycles", "/graph/cycles"),
    Row("graph unresolved", "/graph/unresolved"),
    Row("next", "/next", "next"),
    Row("drift", "/drift", "drift"),
    Row("plan show", "/plan"),
    Row("plan list", "/plans"),
    Row("plan lint", "/plan/lint"),
    Row("plan waves", "/plan/waves"),
    Row("plan resume", "/plan/resumption"),
    Row("task scope", "/task/scope"),
    Row("gates status", "/gates"),
    Row("gates detect", "/gates/detected"),
    Row("docs status", "/docs/status"),
    Row("context", "/context", "context"),
    Row("instructions", "/instructions"),
    Row("lessons list", "/lessons"),
    Row("lessons search --files FILE", "/lessons/search?files=FILE", 'lessons {"files": ["FILE"]}'),
    Row("lessons reflect", "/lessons/patterns"),
    Row("memory list", "/concepts", "concepts"),
    Row("memory search part", "/concepts/search?text=part", 'concepts {"text": "part"}'),
    Row("checkpoint list", "/sessions"),
    Row("jobs list", "/jobs"),
    Row("repos list", "/repos"),
    Row("graph export", "/graph"),
    Row("graph build", "/graph/files {}"),
    Row("note FILE", '/notes {"text": "FILE"}', 'remember {"text": "FILE", "kind": "decision"}'),
    Row("lessons add FILE", '/lessons {"text": "FILE by HTTP"}', 'remember {"text": "FILE by MCP"}'),
    Row(
        "checkpoint add 'Read the code' 'Write the test' --session s",
        f'/checkpoints {{{STEP}, "caller": {{"session": "s"}}}}',
        f'checkpoint {{{STEP}, "session": "s"}}',
    ),
    Row("refresh", "/refresh {}"),
    *(
        Row(f"hook claude {moment}", f'/hook {{"moment": "{moment}", "directory": "ROOT", "session": "RUN"}}')
        for moment in ("session-start", "turn", "post-edit", "compacted")
    ),
]


class Interfaces(Bench):
    def furnish(self) -> None:
        git(self.repo, "remote", "remove", "origin")
        git(self.repo, "branch", "--move", "--force", "main")
        git(self.repo, "worktree", "add", "--quiet", "-b", "other", str(self.repo.parent / "worktree"))
        write_lessons(self.repo, commits(self.repo, LESSONS))
        anchors = [[(file, 1) for file in self.files[task::TASKS]] for task in range(TASKS)]
        write_plan(self.repo, git(self.repo, "rev-parse", "HEAD").strip(), anchors)
        for at, file in enumerate(self.files[:TASKS]):
            self.nexus.run("memory", "add", f"Part {at}", "--kind", "module", "--summary", "A part", "--files", file)
        self.nexus.run("plan", "set", "--branches", "isolated", "--mode", "continuous", "--base", "main")
        self.nexus.run("task", "start", "1", "--force")
        for file in self.files[:10]:
            self.edit(file)

    def median(self, template: str, run: Callable[[str], float], runs: int = RUNS) -> str:
        """The first run, which may have to warm something up, is not counted."""
        if not template:
            return ""
        times = []
        for file in self.files[: runs + 1]:
            words = {"FILE": file, "HUB": self.files[0], "ROOT": str(self.repo), "RUN": str(time.time_ns())}
            times.append(run(re.sub("|".join(words), lambda word: words[word[0]], template)))  # noqa: B023
        median = statistics.median(times[1:])
        return f"{median:.{int(median < 100)}f}"

    def process(self, line: str) -> float:
        payload = self.repo.parent / "payload.json"
        payload.write_text(json.dumps({"session_id": str(time.time_ns()), "cwd": str(self.repo)}))
        return self.spawn([NEXUS, *shlex.split(line)], stdin=payload)[0]

    def request(self, route: str) -> float:
        """On a new connection."""
        info, (path, _, body) = self.nexus.info(), route.partition(" ")
        path += f"{'&' if '?' in path else '?'}repo={quote(str(self.repo))}&format=text"
        headers = {"Authorization": f"Bearer {info['token']}", "Content-Type": "application/json"}
        started = time.perf_counter()
        connection = http.client.HTTPConnection(info["url"].removeprefix("http://"))
        connection.request("POST" if body else "GET", path, body or None, headers)
        response = connection.getresponse()
        answer = response.read()
        elapsed = time.perf_counter() - started
        connection.close()
        if response.status >= http.HTTPStatus.BAD_REQUEST:
            raise SystemExit(f"{route}: {answer!r}")
        return elapsed * 1000

    def table(self) -> None:
        pipe = subprocess.PIPE
        with subprocess.Popen([NEXUS, "mcp"], stdin=pipe, stdout=pipe, env=self.env) as server:

            def call(tool: str) -> float:
                assert server.stdin and server.stdout
                name, _, arguments = tool.partition(" ")
                params = {"name": name, "arguments": json.loads(arguments or "{}")}
                started = time.perf_counter()
                server.stdin.write(json.dumps({"id": 1, "method": "tools/call", "params": params}).encode() + b"\n")
                server.stdin.flush()
                answer = server.stdout.readline()
                elapsed = time.perf_counter() - started
                if json.loads(answer)["result"].get("isError"):
                    raise SystemExit(f"{tool}: {answer!r}")
                return elapsed * 1000

            print("| Command | CLI | HTTP | MCP | `--no-daemon` |\n|---|--:|--:|--:|--:|")
            for command, route, tool in ROWS:
                alone = "" if command == "daemon status" else f"--no-daemon {command}"
                cells = [self.median(command, self.process), self.median(route, self.request), self.median(tool, call)]
                cells.append(self.median(alone, self.process, COLD_RUNS))
                label = command.partition(" '")[0]
                print(f"| `{label}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    with copy_of(parser.parse_args().repo) as (nexus, repo):
        os.chdir(repo)
        interfaces = Interfaces(nexus, repo)
        interfaces.furnish()
        interfaces.table()


if __name__ == "__main__":
    main()
