"""What the measuring scripts share: a daemon of their own, and ways to ask it."""

import http.client
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

NEXUS = os.environ.get("NEXUS_BIN", str(Path(__file__).resolve().parent.parent / "target/release/nexus"))


class Daemon:
    """A daemon with a scratch state folder, so that it neither uses nor disturbs the user's."""

    def __init__(self, home: str) -> None:
        self.home = Path(home)
        self.env = {**os.environ, "NEXUS_HOME": home}

    def run(self, *arguments: str) -> str:
        return subprocess.run([NEXUS, *arguments], env=self.env, check=True, capture_output=True, text=True).stdout

    def info(self) -> dict[str, Any]:
        return dict(json.loads((self.home / "daemon.json").read_text()))

    def peak_megabytes(self) -> int:
        status = Path(f"/proc/{self.info()['pid']}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) >> 10

    def get(self, route: str, **parameters: object) -> Any:
        """The JSON of an answer, or None if the question was refused."""
        info = self.info()
        connection = http.client.HTTPConnection(info["url"].removeprefix("http://"))
        try:
            query = urlencode(parameters, doseq=True)
            connection.request("GET", f"{route}?{query}", headers={"Authorization": f"Bearer {info['token']}"})
            response = connection.getresponse()
            return json.load(response) if response.status == http.HTTPStatus.OK else None
        finally:
            connection.close()


@contextmanager
def daemon() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as home:
        started = Daemon(home)
        started.run("daemon", "start")
        try:
            yield started
        finally:
            started.run("daemon", "stop")


def git(repo: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", repo, *arguments], check=True, capture_output=True, text=True).stdout


@contextmanager
def copy_of(source: Path) -> Iterator[tuple[Daemon, Path]]:
    """A clone to write in, with room beside it, and a daemon for it."""
    with tempfile.TemporaryDirectory() as scratch, daemon() as nexus:
        repo = Path(scratch).resolve() / "repo"
        git(source, "clone", "--quiet", ".", str(repo))
        yield nexus, repo
