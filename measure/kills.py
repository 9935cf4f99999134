"""Kills a daemon of its own again and again, at random moments and in the middle of each kind of write.

It fails unless every question is answered rightly, every write is confirmed or says that the daemon died, no
record is lost or half written, and no partial file outlasts the next write. Linux only.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from random import Random

import harness
from churn import BASE, Fault, Project, answer, expect, scratch, stable
from records import KINDS, Records, is_lost_write

MOMENTS = [*KINDS, "cache", "start", "random"]
KILLS_TO_HIT_EACH = 200


class Outcome(Enum):
    HIT = auto()
    BESIDE = auto()
    # The daemon had ended by itself, so another kill is owed.
    TOO_LATE = auto()


def partial_files(folder: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return {name for name in os.listdir(folder) if name.startswith(".nexus-")}
    return set()


def stamps(folder: Path) -> object:
    """Changes when anything below a folder is written."""
    with suppress(FileNotFoundError):
        return [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")]
    return None


class Victim:
    """One process, held by a descriptor so that no later owner of its id is ever signalled."""

    def __init__(self, pid: int) -> None:
        self.handle = os.pidfd_open(pid)

    def kill(self) -> bool:
        """Returns whether it was still there."""
        try:
            signal.pidfd_send_signal(self.handle, signal.SIGKILL)
        except ProcessLookupError:
            return False
        finally:
            os.close(self.handle)
        return True


def wait_until(has_begun: Callable[[], object], client: subprocess.Popen[str]) -> bool:
    """Returns whether something began before the client ended."""
    while client.poll() is None:
        if has_begun():
            return True
    return False


def kill_in_a_write(records: Records, moment: str, rng: Random) -> Outcome:
    project, write = records.project, records.prepare(rng.choice(KINDS) if moment == "random" else moment, rng)
    victim, before = Victim(project.daemon.info()["pid"]), partial_files(write.folder)
    question, writer = project.start("--json", "graph", "export"), project.start("--json", *write.arguments)
    if moment == "random":
        time.sleep(rng.expovariate(100))
    else:
        wait_until(lambda: partial_files(write.folder) - before, writer)
    is_writing = writer.poll() is None
    expect("the daemon lives until it is killed", victim.kill(), True)
    is_hit = is_writing if moment == "random" else partial_files(write.folder) - before
    try:
        answer(writer)
        records.settle(write, is_confirmed=True)
    except Fault as fault:
        if not is_lost_write(fault):
            raise
        records.settle(write, is_confirmed=False)
    expect("the answer under way", stable(answer(question)), stable(project.ask("graph", "export", "--no-daemon")))
    return Outcome.HIT if is_hit else Outcome.BESIDE


def kill_in_the_cache(project: Project, rng: Random) -> Outcome:
    """A daemon that is told to stop writes its cache first."""
    for _ in range(50):
        project.edit(rng)
    project.ask("blast", BASE)
    cache = project.daemon.home / "cache"
    victim, before = Victim(project.daemon.info()["pid"]), stamps(cache)
    stopper = project.start("--json", "daemon", "stop")
    is_writing = wait_until(lambda: stamps(cache) != before, stopper)
    time.sleep(rng.choice([0, rng.expovariate(1000)]))
    is_killed = victim.kill()
    answer(stopper)
    return Outcome.TOO_LATE if not is_killed else Outcome.HIT if is_writing else Outcome.BESIDE


def kill_at_the_start(project: Project, rng: Random) -> Outcome:
    project.ask("daemon", "stop")
    command = [Path(harness.NEXUS).with_name("nexusd")]
    with subprocess.Popen(command, env=project.daemon.env, stderr=subprocess.DEVNULL) as daemon:
        time.sleep(rng.expovariate(500))
        question = project.start("--json", "graph", "export")
        time.sleep(rng.expovariate(100))
        daemon.kill()
    expect("the first answer", stable(answer(question)), stable(project.ask("graph", "export", "--no-daemon")))
    return Outcome.HIT if daemon.returncode == -signal.SIGKILL else Outcome.TOO_LATE


def run(records: Records, kills: int, rng: Random) -> None:
    project, outcomes = records.project, Counter[tuple[str, Outcome]]()
    moments = [MOMENTS[at % len(MOMENTS)] for at in range(kills)]
    rng.shuffle(moments)
    while moments:
        project.ask("daemon", "start")
        project.change(rng)
        match moment := moments.pop():
            case "cache":
                outcome = kill_in_the_cache(project, rng)
            case "start":
                outcome = kill_at_the_start(project, rng)
            case _:
                outcome = kill_in_a_write(records, moment, rng)
        outcomes[moment, outcome] += 1
        moments += ["random"] * (outcome == Outcome.TOO_LATE)
        project.check(rng)
        records.check()
    for moment in MOMENTS:
        hits = outcomes[moment, Outcome.HIT]
        print(f"{moment:7} {hits + outcomes[moment, Outcome.BESIDE]:4} kills, {hits:4} of them in the middle of it")
        if hits == 0 and kills >= KILLS_TO_HIT_EACH:
            raise Fault(f"no kill came in the middle of a {moment}, so this run proves nothing about that")

    # An empty file is only taken for abandoned after a minute.
    for path in [*project.root.rglob(".nexus-*"), *project.daemon.home.rglob(".nexus-*")]:
        os.utime(path, (0, 0))
    project.ask("daemon", "stop")
    for kind in KINDS:
        # Twice, because the first may only delete a lesson's file, which clears nothing up.
        for _ in range(2):
            write = records.prepare(kind, rng)
            project.ask(*write.arguments)
            records.settle(write, is_confirmed=True)
        expect(f"what killed writes left in {write.folder}", sorted(partial_files(write.folder)), [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = Random(options.seed)
    try:
        with scratch() as folder, harness.daemon() as daemon:
            run(Records(Project(daemon, folder / "repo", rng, {})), options.kills, rng)
    except Fault as fault:
        sys.exit(f"FAILED with seed {options.seed}: {fault}")
    print(f"passed: {options.kills} kills")


if __name__ == "__main__":
    main()
