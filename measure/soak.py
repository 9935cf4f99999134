"""Keeps one daemon busy with many clients while its repositories are edited, checked out and rebased.

It fails on a stale or wrong answer, an error, a lost record, a restart, or a resource that keeps growing.
The seed fixes what each client does, though not how the clients interleave. Linux only.
"""

import argparse
import json
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

import harness
from churn import BASE, STORAGE, Fault, Project, answer, expect, module, scratch
from records import KINDS, Records

ROUTES = ["/blast", "/check", "/context", "/graph/hubs", "/lessons", "/status", "/tests"]
SAMPLES = 240
# A shorter run cannot tell growth from the ups and downs of memory and cache.
MINUTES_TO_JUDGE = 10
# More versions of files than the daemon keeps.
WARMING_EDITS = 6000
EDITS_A_ROUND = 20


@dataclass
class Gauge:
    """A resource is flat if its level in the last third of the run is near that in the middle third."""

    name: str
    read: Callable[[], float]
    level: Callable[[Sequence[float]], float]
    share: float
    slack: float
    fills: bool = False


def gauges(daemon: harness.Daemon) -> list[Gauge]:
    process = Path(f"/proc/{daemon.info()['pid']}")

    def status(field: str) -> int:
        return int((process / "status").read_text().split(f"{field}:")[1].split()[0])

    def total(folder: Path, measure: Callable[[Path], float]) -> float:
        found = 0.0
        for path in folder.iterdir():
            with suppress(OSError):
                found += total(path, measure) if path.is_dir() else measure(path)
        return found

    def watches() -> float:
        return total(process / "fdinfo", lambda path: path.read_text().count("inotify wd"))

    def cache() -> float:
        folder = daemon.home / "cache"
        return total(folder, lambda path: path.stat().st_size) / 2**20 if folder.exists() else 0

    # Requests under way hold descriptors and threads, so a leak shows in the least. A cache may fill and be emptied.
    return [
        Gauge("memory (MB)", lambda: status("VmRSS") / 1024, statistics.median, 0.1, 2, fills=True),
        Gauge("cache (MB)", cache, max, 0.15, 1, fills=True),
        Gauge("descriptors", lambda: len(list((process / "fd").iterdir())), min, 0.1, 16),
        Gauge("threads", lambda: status("Threads"), min, 0.1, 16),
        Gauge("watches", watches, min, 0.1, 16),
    ]


class Soak:
    def __init__(self, daemon: harness.Daemon, folder: Path, options: argparse.Namespace) -> None:
        self.daemon, self.options = daemon, options
        rng = Random(options.seed)
        places = zip((folder / f"repo{at}" for at in range(options.repos)), cycle(STORAGE))
        self.records = [Records(Project(daemon, root, rng, storage)) for root, storage in places]
        self.turns = {records: threading.Lock() for records in self.records}
        self.done: list[str] = []
        self.has_failed = threading.Event()

    def client(self, number: int) -> None:
        rng, think, started = Random(f"{self.options.seed} {number}"), self.options.think, time.monotonic()
        for step in range(1, round(self.options.minutes * 60 / think) + 1):
            if self.has_failed.wait(started + (step + rng.random()) * think - time.monotonic()):
                return
            (act,) = rng.choices([self.change, self.write, self.interrupt], [30, 6, 64])
            act(rng.choice(self.records), Random(rng.random()))

    def change(self, records: Records, rng: Random) -> None:
        with self.turns[records]:
            self.done += [records.project.change(rng) for _ in range(rng.randint(1, 4))]
            records.project.check(rng)
        self.done += ["answer compared"] * 2

    def write(self, records: Records, rng: Random) -> None:
        with self.turns[records]:
            write = records.prepare(rng.choice(KINDS), rng)
            records.project.ask(*write.arguments, *rng.choice([[], [], [], ["--no-daemon"]]))
            records.settle(write, is_confirmed=True)
        self.done.append(f"{write.kind} written")

    def interrupt(self, records: Records, rng: Random) -> None:
        """Asks at any moment, even half way through a rebase. No one answer is right then, but an answer is due."""
        project, route = records.project, rng.choice(ROUTES)
        targets = [[], [BASE]] if route in ("/blast", "/tests") else [[]]
        if rng.random() < 0.2:
            edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / module(rng))}}
            payload = {"session_id": f"session-{rng.randrange(self.options.clients)}", "cwd": str(project.root), **edit}
            answer(project.start("hook", "claude", "post-edit"), json.dumps(payload))
        elif self.daemon.get(route, repo=project.root, target=rng.choice(targets)) is None:
            raise Fault(f"{project.root.name}: {route} was refused")
        self.done.append("answer in passing")

    def warm_up(self) -> None:
        """Fills the caches that have a bound of their own, whose slow filling would look like a leak."""
        rng = Random(f"{self.options.seed} warm")
        for records in islice(cycle(self.records), WARMING_EDITS // EDITS_A_ROUND):
            for _ in range(EDITS_A_ROUND):
                records.project.edit(rng)
            records.project.ask("status")
            records.project.commit(rng)

    def run(self) -> None:
        pid, watched = self.daemon.info()["pid"], gauges(self.daemon)
        if self.options.minutes >= MINUTES_TO_JUDGE:
            self.warm_up()
        for records in self.records:
            records.project.compare(["status"])
        samples: list[list[float]] = []
        with ThreadPoolExecutor(self.options.clients) as pool:
            running = {pool.submit(self.client, number) for number in range(self.options.clients)}
            try:
                while running:
                    samples.append([gauge.read() for gauge in watched])
                    ended, running = wait(running, self.options.minutes * 60 / SAMPLES, FIRST_EXCEPTION)
                    for client in ended:
                        client.result()
            finally:
                self.has_failed.set()
        for records in self.records:
            records.check()
            records.project.compare(["graph", "export"])
        expect("the daemon's pid", self.daemon.info()["pid"], pid)
        log = (self.daemon.home / "nexusd.log").read_text().splitlines()
        expect("the daemon's complaints", [line for line in log if " WARN " in line or " ERROR " in line], [])
        print(", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in Counter(self.done).most_common()))
        self.judge(watched, samples)

    def judge(self, watched: list[Gauge], samples: list[list[float]]) -> None:
        growing, third = [], len(samples) // 3
        for gauge, values in zip(watched, zip(*samples, strict=True), strict=True):
            levels = [gauge.level(values[at : at + third]) for at in (0, third, len(values) - third)]
            is_judged = not gauge.fills or self.options.minutes >= MINUTES_TO_JUDGE
            by_thirds = " ".join(f"{level:7.1f}" for level in levels)
            print(f"{gauge.name:12} by thirds: {by_thirds}{'' if is_judged else '  (too short a run to judge)'}")
            if is_judged and levels[2] > levels[1] * (1 + gauge.share) + gauge.slack:
                growing.append(gauge.name)
        expect("resources that keep growing", growing, [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="a slow machine takes longer, and does as much")
    parser.add_argument("--repos", type=int, default=20)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--think", type=float, default=2, help="seconds from one of a client's steps to the next")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    try:
        with scratch() as folder, harness.daemon() as daemon:
            Soak(daemon, folder, options).run()
    except Fault as fault:
        sys.exit(f"FAILED with seed {options.seed}: {fault}")
    print(f"passed: {options.minutes:g} minutes, {options.repos} repositories, {options.clients} clients")


if __name__ == "__main__":
    main()
