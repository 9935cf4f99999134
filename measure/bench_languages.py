"""Times whole processes of Nexus beside codegraph, on a copy of a repository in one of five languages. Linux only."""

import collections
import itertools
import random
import re
import shutil
import subprocess
from pathlib import Path

from bench import PEER_FOLDER, QUIET_PEERS, Bench, run_on_copy
from harness import NEXUS, Daemon, git

PEER = "@colbymchenry/codegraph@1.6.1"
NEXUS_RUNS, COLD_RUNS, PEER_RUNS = 30, 5, 3

# A new top-level declaration, so that neither facts nor links can come from a cache.
DECLARATIONS = {
    ".ts": "export function bench{}() {{}}",
    ".py": "def bench{}(): pass",
    ".go": "func Bench{}() {{}}",
    ".rs": "pub fn bench{}() {{}}",
    ".java": "class Bench{} {{}}",
}


def codegraph() -> str:
    """The launcher in the platform package, which brings its own Node."""
    folder = PEER_FOLDER.with_name("codegraph")
    if not folder.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, PEER], check=True)
    return str(next(folder.glob("node_modules/@*/codegraph-*/bin/codegraph")))


class LanguageBench(Bench):
    def __init__(self, nexus: Daemon, repo: Path) -> None:
        self.nexus, self.repo, self.medians, self.edits = nexus, repo, {}, itertools.count()
        self.env = {**nexus.env, **QUIET_PEERS}
        hubs = [hub["file"] for hub in nexus.get("/graph/hubs", repo=repo)["hubs"]]
        suffixes = collections.Counter(Path(file).suffix for file in hubs)
        suffix = max(DECLARATIONS, key=lambda it: suffixes[it])
        files = [file for file in hubs if file.endswith(suffix)]
        sample = random.Random(1).choices(files, k=NEXUS_RUNS)
        self.files = [files[at // 5] if at % 5 == 0 else file for at, file in enumerate(sample)]
        self.methods = [method for method in map(self.busiest_method, self.files) if method]

    def busiest_method(self, file: str) -> str | None:
        """As a target: the method of a file that the most other files use."""
        symbols = self.nexus.get("/graph/outline", repo=self.repo, file=file)["declarations"]
        methods = [symbol for symbol in symbols if symbol["kind"] == "method"]
        busiest = max(methods, key=lambda symbol: symbol["users"], default=None)
        return f"{file}#{busiest['name']}" if busiest else None

    def edit(self, target: str) -> None:
        file = target.partition("#")[0]
        with (self.repo / file).open("a") as source:
            source.write(f"\n{DECLARATIONS[Path(file).suffix].format(next(self.edits))}\n")

    def forget(self, _: str) -> None:
        self.nexus.run("daemon", "stop")
        shutil.rmtree(self.nexus.home / "cache")

    def own(self) -> None:
        self.time("first question, no cache", [NEXUS, "blast", "{}"], COLD_RUNS, self.forget)
        self.time("blast FILE", [NEXUS, "blast", "{}"])
        self.time("edit, then tests FILE", [NEXUS, "tests", "{}"], before=self.edit)
        self.time("edit, then blast METHOD", [NEXUS, "blast", "{}"], before=self.edit, targets=self.methods)
        git(self.repo, "checkout", "--", ".")
        self.time("edit, then check", [NEXUS, "check"], 10, self.edit)
        git(self.repo, "checkout", "--", ".")
        print(f"peak memory: {self.nexus.peak_megabytes()} MB")
        self.nexus.run("daemon", "stop")

    def peers(self) -> None:
        peer = codegraph()
        self.env |= {"CODEGRAPH_TELEMETRY": "0", "CODEGRAPH_NO_UPDATE_CHECK": "1", "HOME": str(self.repo.parent)}
        self.time("codegraph init", [peer, "init", "."], PEER_RUNS, lambda _: shutil.rmtree(".codegraph", True))
        names = [re.split(r"[#.:]", method)[-1] for method in self.methods]
        self.time("codegraph callers", [peer, "callers", "{}"], 2 * PEER_RUNS, targets=names)
        self.time("edit, then codegraph sync", [peer, "sync", "-q", "."], PEER_RUNS, self.edit)
        self.ratio(["codegraph init"], "first question, no cache")
        self.ratio(["codegraph callers"], "edit, then blast METHOD")


def measure(nexus: Daemon, repo: Path, with_peer: bool) -> None:
    print(f"{nexus.get('/status', repo=repo)['index']['sources']} source files; medians of whole processes")
    bench = LanguageBench(nexus, repo)
    bench.own()
    if with_peer:
        bench.peers()


if __name__ == "__main__":
    run_on_copy(__doc__, measure)
