"""Times whole processes on generated repositories at two sizes, a factor of ten apart. Linux only."""

import argparse
import functools
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import generated
from generated import Files, application, commit, module, write
from harness import NEXUS, Daemon, daemon, git

Figures = dict[str, float]
# Long enough for the daemon to write its cache.
SETTLING_SECONDS = 2


class Subject:
    def __init__(self, nexus: Daemon, repo: Path) -> None:
        self.nexus, self.repo = nexus, repo

    def ask(self, line: str, payload: object = None) -> float:
        """Milliseconds from the start of a command to its exit."""
        command, stdin = [NEXUS, *line.split()], json.dumps(payload)
        started = time.perf_counter()
        ended = subprocess.run(command, cwd=self.repo, env=self.nexus.env, input=stdin, capture_output=True, text=True)
        if ended.returncode > 1:
            raise SystemExit(ended.stderr)
        return (time.perf_counter() - started) * 1000

    def after_restart(self, line: str, keep_cache: bool) -> float:
        self.nexus.run("daemon", "stop")
        if not keep_cache:
            shutil.rmtree(self.nexus.home / "cache", ignore_errors=True)
        return self.ask(line)

    def edit_then(self, line: str, files: list[str], payload: object = None) -> float:
        """The median over some files, each of which gains an import and an export just before."""
        times = []
        for file in files:
            source = (self.repo / file).read_text()
            added = f'import {{ f1 }} from "../{module(1)}";\nexport const more{time.time_ns()} = f1;\n'
            (self.repo / file).write_text(source + added)
            times.append(self.ask(line.replace("FILE", file), payload))
            (self.repo / file).write_text(source)
        return statistics.median(times)


@contextmanager
def repository(files: Files) -> Iterator[Subject]:
    with tempfile.TemporaryDirectory() as scratch, daemon() as nexus:
        repo = Path(scratch)
        git(repo, "init", "--quiet", "--initial-branch=main")
        write(repo, files)
        commit(repo)
        time.sleep(SETTLING_SECONDS)
        yield Subject(nexus, repo)


def growth(size: int, tangled: bool = False) -> Figures:
    files = [f"{module(at - at % 5)}.ts" for at in range(size // 41, size, size // 41 + 7)]
    with repository(application(size, tangled)) as it:

        def first_question(keep_cache: bool) -> float:
            return statistics.median(it.after_restart(f"blast {file}", keep_cache) for file in files[:3])

        figures = {"first question": first_question(False)}
        time.sleep(SETTLING_SECONDS)
        figures["peak memory, MB"] = it.nexus.peak_megabytes()
        figures["first question, with a cache"] = first_question(True)
        figures["first status"] = it.ask("status")
        time.sleep(SETTLING_SECONDS)
        for line in ("blast FILE", "tests FILE", "blast", "check"):
            figures[f"edit, then {line}"] = it.edit_then(line, files)
        payload = {"session_id": "s", "cwd": str(it.repo)}
        figures["edit, then the hook"] = it.edit_then("hook claude post-edit", files, payload)
        return figures


def switch(size: int) -> Figures:
    """Of the files that differ, half are edited, a quarter deleted and a quarter added."""
    with repository(application(20_000)) as it:
        git(it.repo, "checkout", "-qb", "other")
        other = list(application(20_000 + size // 4, variant=1))
        sources = [file for file in other[100:20_000] if ".test." not in file[0]]
        write(it.repo, [*sources[: size // 2], *other[20_000:]])
        for path, _ in sources[-size // 4 :]:
            (it.repo / path).unlink()
        commit(it.repo)
        git(it.repo, "checkout", "-q", "main")
        it.ask("status")
        time.sleep(SETTLING_SECONDS)
        started = time.perf_counter()
        git(it.repo, "checkout", "-q", "other")
        figures = {"git checkout": (time.perf_counter() - started) * 1000}
        return figures | {f"then {line}": it.ask(line) for line in (f"blast {module(150)}.ts", "blast")}


def shape(files: Callable[[int], Files], size: int) -> Figures:
    with repository(files(size)) as it:
        lines = ["status", "blast m/0.ts", "blast m/0.ts --depth 10000", "blast m/", "graph cycles", "check --all"]
        lines += ["blast m/0.ts --depth 10000 --json", "graph outline m/0.ts --json", "graph find v"]
        figures = {line: it.ask(line) for line in lines}
        (it.repo / "m/0.ts").write_text("export const renamed = 0;\n")
        figures["rename an export, then blast"] = it.ask("blast")
        for at in range(1, size):
            with (it.repo / f"m/{at}.ts").open("a") as source:
                source.write(f"console.log({at});\n")
        return figures | {"edit every file, then blast": it.ask("blast")}


def history(size: int) -> Figures:
    with repository(application(100)) as it:
        header = "commit refs/heads/main\ncommitter a <a@example.com> {} +0000\ndata 0\n{}"
        entries = (
            header.format(2_000_000_000 + at, "" if at else "from HEAD^0\n")
            + f"M 644 inline n{at % 50}.md\ndata 9\n{at:8}\n\n"
            for at in range(size)
        )
        git(it.repo, "branch", "old")
        subprocess.run(["git", "-C", it.repo, "fast-import", "--quiet"], input="".join(entries), text=True, check=True)
        git(it.repo, "reset", "--quiet", "--hard")
        (it.repo / "n1.md").write_text("edited")
        return {line: it.ask(line) for line in ("blast", "blast --base old", "status", "context")}


def neighbour(size: int) -> Figures:
    """A small repository is edited and asked for as long as a large one is being indexed."""
    with repository(application(size)) as large, repository(application(500)) as small:
        small.nexus = large.nexus
        files = [f"{module(at)}.ts" for at in range(100, 500, 5)]
        figures = {"alone": small.edit_then("blast FILE", files)}
        for label, batch in (("one edit", files[:1]), ("80 edits", files)):
            large.nexus.run("repos", "remove", str(large.repo))
            times = []
            command = [NEXUS, "-C", str(large.repo), "status"]
            with subprocess.Popen(command, env=large.nexus.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as busy:
                while busy.poll() is None:
                    write(small.repo, ((file, f"export const v{time.time_ns()} = 1;\n") for file in batch))
                    times.append(small.ask(f"blast {batch[0]}"))
            figures |= {f"{label}, meanwhile": statistics.median(times), f"{label}, the slowest": max(times)}
        return figures


SHAPES: dict[str, Callable[[int], Files]] = {
    "barrel": generated.barrel,
    "named-barrel": functools.partial(generated.barrel, named=True),
    "wide": generated.wide,
    "chain": generated.chain,
    "cycle": functools.partial(generated.chain, closed=True),
    "reexports": generated.reexports,
    "named-reexports": functools.partial(generated.reexports, named=True),
}
CASES: dict[str, tuple[Callable[[int], Figures], int]] = {
    "files": (growth, 100_000),
    "tangled": (functools.partial(growth, tangled=True), 100_000),
    "switch": (switch, 5_000),
    **{name: (functools.partial(shape, files), 10_000) for name, files in SHAPES.items()},
    "commits": (history, 100_000),
    "neighbour": (neighbour, 100_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    for name in parser.parse_args().cases:
        measure, size = CASES[name]
        small, large = measure(size // 10), measure(size)
        print(f"{name + ', ms':<36}{size // 10:>10,}{size:>10,}    growth")
        for label in small:
            factor = large[label] / small[label]
            print(f"  {label:<34}{small[label]:10.1f}{large[label]:10.1f}{factor:10.1f}", flush=True)


if __name__ == "__main__":
    main()
