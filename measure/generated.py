"""Generated repositories, of any size and of awkward shapes."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import git

Files = Iterator[tuple[str, str]]
PACKAGE_FILES = 100
FILLER = "".join(f"  const v{at} = [a, {at}].map((it) => it * 2).filter(Boolean).length;\n" for at in range(12))


def module(at: int) -> str:
    return f"p{at // PACKAGE_FILES}/m{at}"


def application(size: int, tangled: bool = False, variant: int = 0) -> Files:
    """Packages of a hundred files, every fifth a test. Each file uses the first one and five earlier ones.

    Those are in its own package or the first. If `tangled` they may be in the package before, so that nearly all later
    files depend on it.
    """
    rng = random.Random(1)
    for at in range(size):
        if at % 5 == 4:
            used = at - 1 - rng.randrange(4)
            yield f"{module(at)}.test.ts", f'import {{ f{used} }} from "./m{used}";\ntest("runs", () => f{used}(1));\n'
            continue
        earlier = (max(0, at - rng.choice((1, 3, 10, 30, 150)) - rng.randrange(5)) for _ in range(5))
        if not tangled:
            earlier = (it if it // PACKAGE_FILES == at // PACKAGE_FILES else it % PACKAGE_FILES for it in earlier)
        uses = sorted({0, *(it - (it % 5 == 4) for it in earlier)} - {at})
        imports = "".join(f'import {{ f{it} }} from "../{module(it)}";\n' for it in uses)
        calls = " + ".join([*(f"f{it}(a)" for it in uses), str(variant)])
        yield f"{module(at)}.ts", f"{imports}export function f{at}(a: number) {{\n{FILLER}  return {calls};\n}}\n"


def barrel(size: int, named: bool = False) -> Files:
    """Each export has a user of its own."""
    exported = (f"{{ v{at} }}" if named else "*" for at in range(size))
    yield "index.ts", "".join(f'export {names} from "./m/{at}";\n' for at, names in enumerate(exported))
    for at in range(size):
        yield f"m/{at}.ts", f"export const v{at} = {at};\n"
        yield f"u/{at}.ts", f'import {{ v{at} }} from "../index";\nexport const u{at} = v{at};\n'


def wide(size: int) -> Files:
    """One file declares all the exports."""
    yield "m/0.ts", "".join(f"export const v{at} = {at};\n" for at in range(size))
    for at in range(1, size):
        yield f"m/{at}.ts", f'import {{ v{at} }} from "./0";\nexport const u{at} = v{at};\n'


def chain(size: int, closed: bool = False) -> Files:
    for at in range(size):
        before = (at - 1) % size
        used = f'import {{ v{before} }} from "./{before}";\n' if at or closed else f"const v{before} = 1;\n"
        yield f"m/{at}.ts", f"{used}export const v{at} = () => v{before};\n"


def reexports(size: int, named: bool = False) -> Files:
    """A chain in which each file passes on the first one's export."""
    yield "m/0.ts", "export const v0 = 0;\n"
    for at in range(1, size):
        yield f"m/{at}.ts", f'export {"{ v0 }" if named else "*"} from "./{at - 1}";\n'
    yield "user.ts", f'import {{ v0 }} from "./m/{size - 1}";\nexport const used = v0;\n'


def write(repo: Path, files: Iterable[tuple[str, str]]) -> None:
    for path, text in files:
        (repo / path).parent.mkdir(exist_ok=True)
        (repo / path).write_text(text)


def commit(repo: Path) -> None:
    git(repo, "add", "--all")
    git(repo, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Add")
