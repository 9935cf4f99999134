"""Times the hook after edits beside `blast FILE`, and sizes what sessions get, on a copy of a JS/TS repository."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench import Bench
from harness import NEXUS, copy_of, git

ROUNDS = 3
EXPORTED = re.compile(r"^(export (?:async )?(?:function|const|class|type|interface) \w+)", re.MULTILINE)


class AgentBench(Bench):
    def timed(self, *arguments: str, payload: object = None) -> tuple[float, bytes]:
        """Milliseconds from start to exit, and the output."""
        stdin = json.dumps(payload).encode()
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
            source.write(stdin)
            source.seek(0)
            started = time.perf_counter()
            subprocess.run([NEXUS, *arguments], stdin=source, stdout=sink, env=self.env, cwd=self.repo, check=True)
            elapsed = time.perf_counter() - started
            sink.seek(0)
            return elapsed * 1000, sink.read()

    def hook(self, event: str, **fields: object) -> tuple[float, bytes]:
        return self.timed("hook", "claude", event, payload={"session_id": "s", "cwd": str(self.repo), **fields})

    def rename_export(self, file: str) -> None:
        path = self.repo / file
        path.write_text(EXPORTED.sub(rf"\g<1>{next(self.edits)}", path.read_text(), count=1))

    def compare(self, label: str, edit: Callable[[str], None]) -> None:
        """Makes the same kind of edit to each file before `blast FILE` and before the hook, in turn."""
        asked, hooked, spoken = [], [], 0
        for file in self.files * ROUNDS:
            path = self.repo / file
            original = path.read_text()
            for is_hook in (False, True):
                edit(file)
                if is_hook:
                    # Claude Code's payload holds the whole file.
                    tool = {"tool_input": {"file_path": str(path)}, "tool_response": {"originalFile": original}}
                    elapsed, output = self.hook("post-edit", **tool)
                    hooked.append(elapsed)
                    spoken += bool(output)
                else:
                    asked.append(self.timed("blast", file)[0])
                path.write_text(original)
                self.hook("post-edit")
        ask, hook = statistics.median(asked), statistics.median(hooked)
        print(f"{label:<36}blast FILE {ask:4.1f} ms, hook {hook:4.1f} ms, ratio {hook / ask:.2f}", end="")
        print(f" (of the means {sum(hooked) / sum(asked):.2f}); it spoke {spoken} of {len(hooked)} times", flush=True)

    def sizes(self) -> None:
        text = json.loads(self.hook("session-start")[1])["hookSpecificOutput"]["additionalContext"]
        print(f"{'text at the start':<36}{len(text)} characters")
        print(f"{'MCP tools/list':<36}{len(self.timed('mcp', payload={'id': 1, 'method': 'tools/list'})[1])} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    with copy_of(parser.parse_args().repo) as (nexus, repo):
        bench = AgentBench(nexus, repo)
        bench.sizes()
        bench.compare("a new import and export", bench.edit)
        bench.compare("a renamed export", bench.rename_export)
        for file in git(repo, "ls-files", "*.ts").splitlines()[:200]:
            bench.edit(file)
        bench.hook("session-start")
        bench.compare("the same, with 200 files changed", bench.rename_export)


if __name__ == "__main__":
    main()
