"""Times whole processes of Nexus beside rev-dep and fallow, on a copy of a JS/TS repository. Linux only."""

import argparse
import itertools
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from harness import NEXUS, Daemon, copy_of, git

PEERS = ["rev-dep@2.19.1", "fallow@3.49.0"]
PEER_FOLDER = Path(__file__).resolve().parent.parent / "target/peers"
QUIET_PEERS = {
    "DO_NOT_TRACK": "1",
    "REV_DEP_TELEMETRY_OFF": "true",
    "FALLOW_TELEMETRY_DISABLED": "1",
    "FALLOW_UPDATE_CHECK": "off",
}
ENTRY_POINTS = "**/*.ts,**/*.tsx,**/*.js,**/*.jsx,**/*.mts,**/*.mjs"
FAST_RUNS, SLOW_RUNS = 60, 5


def native_peer(name: str) -> str:
    """The binary in the peer's platform package, without its Node launcher."""
    if not PEER_FOLDER.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", PEER_FOLDER, *PEERS], check=True)
    binaries = (it for it in PEER_FOLDER.glob(f"node_modules/@*/*/**/{name}") if it.is_file() and "musl" not in str(it))
    return str(next(binaries))


class Bench:
    def __init__(self, nexus: Daemon, repo: Path) -> None:
        self.nexus, self.repo, self.env = nexus, repo, {**nexus.env, **QUIET_PEERS}
        self.medians: dict[str, float] = {}
        self.edits = itertools.count()
        hubs = [hub["file"] for hub in nexus.get("/graph/hubs", repo=repo)["hubs"]]
        imported = [file for file in hubs if file.endswith((".ts", ".tsx")) and not file.endswith(".d.ts")]
        # Every fifth target is among the most imported files, and none is asked about twice in a row.
        others = imported[FAST_RUNS // 5 :]
        sample = list(itertools.islice(itertools.cycle(random.Random(1).sample(others, len(others))), FAST_RUNS))
        self.files = [imported[at // 5] if at % 5 == 0 else file for at, file in enumerate(sample)]

    def spawn(self, command: list[str], stdin: Path = Path(os.devnull)) -> tuple[float, int]:
        """Milliseconds from start to exit, and the peak memory in MB."""
        streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
        streams.append((os.POSIX_SPAWN_OPEN, 0, str(stdin), os.O_RDONLY, 0))
        started = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, self.env, file_actions=streams), 0)
        elapsed = time.perf_counter() - started
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            raise SystemExit(f"{command} failed")
        return elapsed * 1000, usage.ru_maxrss >> 10

    def time(
        self,
        label: str,
        command: list[str],
        runs: int = FAST_RUNS,
        before: Callable[[str], object] = str,
        targets: list[str] | None = None,
    ) -> None:
        """Runs `command` once for each target, which stands in for `{}`."""
        times = []
        for file in (targets or self.files)[:runs]:
            before(file)
            times.append(self.spawn([word.replace("{}", file) for word in command])[0])
        self.medians[label] = statistics.median(times)
        print(f"{label:<44}{self.medians[label]:9.1f} ms   slowest {max(times):7.1f}", flush=True)

    def edit(self, file: str) -> None:
        """Adds an import and an export, so that neither facts nor links can come from a cache."""
        number = next(self.edits)
        other = os.path.relpath(self.files[number % len(self.files)], os.path.dirname(file))
        with (self.repo / file).open("a") as source:
            source.write(f'\nimport * as b{number} from "./{other}";\nexport const bench{number} = () => b{number};\n')

    def ratio(self, slow: Iterable[str], fast: str) -> None:
        peer = min(slow, key=lambda label: self.medians[label])
        print(f"{self.medians[peer] / self.medians[fast]:6.1f} x  {peer}  /  {fast}")

    def peers(self) -> None:
        rev_dep, fallow = native_peer("rev-dep"), native_peer("fallow")
        self.time("rev-dep, direct importers", [rev_dep, "imported-by", "--file", "{}"], 15)
        resolve = [rev_dep, "resolve", "--compact-summary", "--entry-points", ENTRY_POINTS, "--file", "{}"]
        self.time("rev-dep, all dependents", resolve, SLOW_RUNS)
        closure = [fallow, "dead-code", "--quiet", "--format", "json", "--impact-closure", "{}"]
        self.time("fallow, all dependents", closure, SLOW_RUNS, lambda _: shutil.rmtree(".fallow", ignore_errors=True))
        shutil.rmtree(".fallow")
        print(f"fallow's peak memory: {self.spawn([*closure[:-1], self.files[0]])[1]} MB")
        shutil.rmtree(".fallow")

    def cold(self) -> None:
        everything = [NEXUS, "blast", "{}", "--by-file", "--depth", "1000", "--limit", "0"]
        self.time("no daemon, all dependents", [*everything, "--no-daemon"], SLOW_RUNS * 2)

        def stop(keep_cache: bool) -> None:
            self.nexus.run("daemon", "stop")
            if not keep_cache:
                shutil.rmtree(self.nexus.home / "cache", ignore_errors=True)

        self.time("first question, no cache", [NEXUS, "blast", "{}"], SLOW_RUNS, lambda _: stop(False))
        self.time("first question, with a cache", [NEXUS, "blast", "{}"], SLOW_RUNS, lambda _: stop(True))

    def warm(self) -> None:
        self.time("floor: ask /health", [NEXUS, "daemon", "status"])
        self.time("blast FILE", [NEXUS, "blast", "{}"])
        self.time("edit, then blast FILE", [NEXUS, "blast", "{}"], before=self.edit)
        self.time("edit, then blast the most imported file", [NEXUS, "blast", "{}"], 20, self.edit, self.files[:1] * 20)
        git(self.repo, "checkout", "--", ".")

        changed = self.files[:10]
        for file in changed:
            self.edit(file)
        self.nexus.run("blast")
        turns = itertools.cycle(changed)
        for question in ("blast", "tests", "check"):
            self.time(
                f"edit, then {question}, ten files changed", [NEXUS, question], 20, lambda _: self.edit(next(turns))
            )
        git(self.repo, "checkout", "--", ".")

    def footprint(self) -> None:
        process = Path(f"/proc/{self.nexus.info()['pid']}")

        def ticks() -> int:
            return sum(map(int, (process / "stat").read_text().split()[13:15]))

        time.sleep(2)
        before = ticks()
        time.sleep(3)
        print(f"peak memory: {self.nexus.peak_megabytes()} MB; CPU ticks in 3 idle seconds: {ticks() - before}")

    def worktree(self) -> None:
        folder = self.repo.parent / "worktree"
        git(self.repo, "worktree", "add", "--quiet", "--detach", str(folder))
        command = [NEXUS, "-C", str(folder), "blast", "{}"]
        self.time(
            "first question, second worktree",
            command,
            SLOW_RUNS,
            lambda _: self.nexus.run("repos", "remove", str(folder)),
        )


def measure(nexus: Daemon, repo: Path, with_peers: bool) -> None:
    bench = Bench(nexus, repo)
    print(f"{nexus.get('/status', repo=repo)['index']['sources']} source files; medians of whole processes")
    if with_peers:
        bench.peers()
    bench.cold()
    bench.warm()
    bench.footprint()
    bench.worktree()
    if with_peers:
        bench.ratio(["rev-dep, direct importers"], "blast FILE")
        bench.ratio(["rev-dep, direct importers"], "edit, then blast FILE")
        bench.ratio(["rev-dep, direct importers"], "edit, then blast the most imported file")
        bench.ratio(["rev-dep, all dependents", "fallow, all dependents"], "no daemon, all dependents")


def run_on_copy(description: str | None, measure: Callable[[Daemon, Path, bool], None]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with copy_of(options.repo) as (nexus, repo):
        os.chdir(repo)
        measure(nexus, repo, not options.no_peers)


if __name__ == "__main__":
    run_on_copy(__doc__, measure)
