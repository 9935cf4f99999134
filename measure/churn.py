"""A generated repository that is changed at random, and the checks that Nexus keeps up with it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from difflib import unified_diff
from pathlib import Path
from random import Random
from typing import Any

import harness

BRANCHES = ["main", "one", "two"]
FOLDERS = 8
MODULES = 12
# No change touches this file, so it can be asked about at any moment.
BASE = "src/base.ts"
# These depend on the clock, or on how much history has been read in the background.
UNSTABLE_FIELDS = {"generated_at", "co_changes", "notes"}
QUESTIONS = [
    ["blast"],
    ["blast", "--staged"],
    ["blast", BASE, "--depth", "3"],
    ["check", "--all"],
    ["graph", "cycles"],
    ["graph", "export"],
    ["status"],
    ["tests"],
]
# Ways in which git can store a repository. An older git passes over those that it does not know.
STORAGE = [
    {},
    {"init.defaultRefFormat": "reftable"},
    {"init.defaultObjectFormat": "sha256"},
    {"core.splitIndex": "true"},
    {"feature.manyFiles": "true"},
]
PATIENCE_SECONDS = 300


class Fault(Exception):
    """Nexus broke a promise."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        texts = [json.dumps(value, indent=1).splitlines() for value in (wanted, found)]
        difference = list(unified_diff(texts[0], texts[1], "wanted", "found", lineterm=""))
        raise Fault("\n".join([what, *difference[:40]]))


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for repositories, which is also the home folder from here on, so that no git setting leaks in."""
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "NEXUS_"))]:
            del os.environ[name]
        os.environ.update(HOME=folder, GIT_CONFIG_NOSYSTEM="1")
        config = "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n[core]\nfsync = none\n"
        Path(folder, ".gitconfig").write_text(config + "[maintenance]\nauto = false\n")
        yield Path(folder).resolve()


def stable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: stable(inner) for key, inner in value.items() if key not in UNSTABLE_FIELDS}
    return value


class Project:
    """Its size stays about the same while its contents are always new. Only one thread may change it at a time."""

    def __init__(self, daemon: harness.Daemon, root: Path, rng: Random, storage: dict[str, str]) -> None:
        self.daemon, self.root = daemon, root
        self.write(BASE, "export const value = 0\n")
        self.write("tsconfig.json", "{}\n")
        for _ in range(2 * FOLDERS * MODULES):
            self.edit(rng)
        options = [word for key, value in storage.items() for word in ("-c", f"{key}={value}")]
        self.git(*options, "init", "--quiet", "--initial-branch", "main")
        for setting in storage.items():
            self.git("config", *setting)
        self.write(".git/info/exclude", ".opencode/\n")
        self.commit(rng)
        self.first_commit = self.git("rev-parse", "HEAD").strip()
        self.write(BASE, "// Moved down.\nexport const value = 0\n")
        self.commit(rng)
        for branch in BRANCHES[1:]:
            self.git("branch", branch)

    def git(self, *arguments: str) -> str:
        return harness.git(self.root, *arguments)

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        command, pipe = [harness.NEXUS, "-C", str(self.root), *arguments], subprocess.PIPE
        return subprocess.Popen(command, env=self.daemon.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def ask(self, *arguments: str) -> Any:
        return answer(self.start("--json", *arguments))

    def change(self, rng: Random) -> str:
        """Makes one change, and names its kind."""
        weights: dict[Callable[[Random], None], int] = {
            self.edit: 40,
            self.save_by_rename: 8,
            self.delete: 4,
            self.rename: 3,
            self.swap_folders: 2,
            self.recreate_folder: 2,
            self.configure: 4,
            self.stage: 3,
            self.commit: 8,
            self.checkout: 10,
            self.rebase: 6,
            self.repack: 2,
        }
        (change,) = rng.choices(list(weights), list(weights.values()))
        change(rng)
        return change.__name__

    def edit(self, rng: Random) -> None:
        if rng.random() < 0.1:
            text = f"from . import m{rng.randrange(MODULES)} as other\n\ndef value():\n    return {rng.random()}\n"
            self.write(f"tools/m{rng.randrange(MODULES)}.py", text)
        else:
            self.write(module(rng), source(rng))

    def save_by_rename(self, rng: Random) -> None:
        self.write("saving.tmp", source(rng))
        self.move("saving.tmp", module(rng))

    def move(self, old: str, new: str) -> None:
        if (self.root / old).exists():
            (self.root / new).parent.mkdir(exist_ok=True)
            (self.root / old).replace(self.root / new)

    def delete(self, rng: Random) -> None:
        (self.root / module(rng)).unlink(missing_ok=True)

    def rename(self, rng: Random) -> None:
        self.move(module(rng), module(rng))

    def swap_folders(self, rng: Random) -> None:
        one, other = (f"src/f{number}" for number in rng.sample(range(FOLDERS), 2))
        for old, new in [(one, "src/aside"), (other, one), ("src/aside", other)]:
            self.move(old, new)

    def recreate_folder(self, rng: Random) -> None:
        shutil.rmtree(self.root / f"src/f{rng.randrange(FOLDERS)}", ignore_errors=True)
        self.git("checkout", "--quiet", "--", "src")

    def configure(self, rng: Random) -> None:
        aliases = {"@tools": [rng.choice([BASE, "nowhere.ts"])]}
        self.write("tsconfig.json", json.dumps({"compilerOptions": {"baseUrl": ".", "paths": aliases}}))

    def stage(self, _: Random) -> None:
        self.git("add", "--all")

    def commit(self, rng: Random) -> None:
        self.stage(rng)
        self.git("commit", "--quiet", "--allow-empty", "--message", "Save")

    def checkout(self, rng: Random) -> None:
        self.commit(rng)
        self.git("checkout", "--quiet", rng.choice(BRANCHES))

    def rebase(self, rng: Random) -> None:
        """Rebases a branch and sometimes merges it. One that conflicts is asked about, and then given up."""
        self.commit(rng)
        branch = rng.choice(BRANCHES[1:])
        try:
            self.git("rebase", "--quiet", "--strategy-option", "theirs", "main", branch)
        except subprocess.CalledProcessError:
            self.compare(["blast"])
            self.git("rebase", "--abort")
            self.git("checkout", "--quiet", "-B", branch, "main")
        if rng.random() < 0.5:
            self.git("branch", "--force", "main", branch)

    def repack(self, _: Random) -> None:
        self.git("gc", "--quiet")

    def compare(self, question: list[str]) -> None:
        kept, fresh = self.ask(*question), self.ask(*question, "--no-daemon")
        if question == ["status"]:
            expect("file events are no longer trusted", kept["index"].pop("polling"), None)
            del fresh["index"]["polling"]
        expect(f"{self.root.name}: {question} differs from a fresh build", stable(kept), stable(fresh))

    def check(self, rng: Random) -> None:
        """Compares one answer with a fresh build, and one with the files themselves, in case both builds are wrong."""
        for check in rng.sample([self.check_any_question, self.check_users], 2):
            check(rng)

    def check_any_question(self, rng: Random) -> None:
        self.compare(rng.choice(QUESTIONS))

    def check_users(self, rng: Random) -> None:
        texts = {str(path.relative_to(self.root)): path.read_text() for path in sorted(self.root.glob("src/*/*.ts"))}
        target = rng.choice(list(texts))
        imported = re.escape(target.removeprefix("src").removesuffix(".ts"))
        users = [path for path, text in texts.items() if path != target and re.search(f"'..{imported}'", text)]
        impacts = self.ask("blast", target, "--depth", "1")["impacts"]
        expect(f"{self.root.name}: the users of {target}", sorted(impact["file"] for impact in impacts), sorted(users))


def answer(client: subprocess.Popen[str], given: str = "") -> Any:
    """The JSON that a command prints. Exit 1 is a finding, and so an answer too."""
    with suppress(subprocess.TimeoutExpired):
        output, errors = client.communicate(given, PATIENCE_SECONDS)
        if client.returncode not in (0, 1):
            raise Fault(f"{client.args!r} exited {client.returncode}: {errors}")
        return json.loads(output or "null")
    client.kill()
    raise Fault(f"{client.args!r} hung")


def module(rng: Random) -> str:
    number = rng.randrange(MODULES)
    return f"src/f{rng.randrange(FOLDERS)}/m{number}{'.test' if number == 0 else ''}.ts"


def source(rng: Random) -> str:
    imported = [f"..{module(rng).removeprefix('src').removesuffix('.ts')}" for _ in range(rng.randrange(4))]
    imported += rng.choice([[], [], ["../base"], ["@tools"]])
    lines = [f"import {{ value as used{at} }} from '{path}'" for at, path in enumerate(imported)]
    uses = ", ".join(f"used{at}" for at in range(len(imported)))
    lines.append(f"export function value({rng.choice(['', 'first'])}) {{ return [{uses}] }}")
    lines += [f"export const name{rng.getrandbits(40)} = () => value()" for _ in range(10)]
    return "\n".join(lines) + "\n"
