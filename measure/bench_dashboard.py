"""Times the dashboard over 1,000 logs of 1,000 lines beside a warm `blast FILE`, on a copy of a repository."""

import argparse
import json
import os
from datetime import UTC, datetime
from pathlib import Path

from bench import Bench
from harness import NEXUS, copy_of

LOGS, LINES = 1_000, 1_000


def line(session: int) -> str:
    record = {
        "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "session_id": f"s{session}",
        "done": "Read invoice module",
        "next": "Write rounding test",
        "step_failed": False,
        "context_used": 0.25,
        "agent": "nexus-implementer",
        "session_title": "Invoice rounding",
    }
    return json.dumps(record, separators=(",", ":")) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    with copy_of(parser.parse_args().repo) as (nexus, repo):
        os.chdir(repo)
        bench, folder = Bench(nexus, repo), Path(".agent-checkpoints")
        folder.mkdir()
        for session in range(LOGS):
            (folder / f"s{session}.jsonl").write_text(line(session) * LINES)

        def append(_: str) -> None:
            with (folder / "s0.jsonl").open("a") as log:
                log.write(line(0))

        once = [NEXUS, "checkpoint", "watch", "--once"]
        bench.time("first watch --once", once, 1)
        bench.time("floor: ask /health", [NEXUS, "daemon", "status"])
        bench.time("blast FILE", [NEXUS, "blast", "{}"])
        bench.time("append, then watch --once", once, before=append)
        bench.time("append, then inspect", [NEXUS, "checkpoint", "inspect", "s0"], before=append)
        bench.ratio(["append, then watch --once"], "blast FILE")


if __name__ == "__main__":
    main()
