"""Set up .venv on a machine that has only Python, then start the app or run the tests.

python scripts/run.py app [FILE] [options of `fifa-dash serve`]
python scripts/run.py test [--torch] [--long] [--lowest] [options of pytest]

--lowest tests the lowest versions that pyproject.toml allows, in .venv-lowest.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV, LOWEST_VENV = ROOT / ".venv", ROOT / ".venv-lowest"
#: It is large, so its tests are skipped unless --torch asks for it.
TORCH = "torch==2.13.0"
SIDE_BY_SIDE = (
    "--numprocesses=logical",
    "--maxprocesses=4",
    "--dist=loadfile",
    "--no-loadscope-reorder",
)


def run(*command: str | Path) -> None:
    if status := subprocess.call(command):
        sys.exit(status)


def install(folder: Path, extras: str = "", *others: str) -> Path:
    """Install once for each version of the list of dependencies, and return the interpreter."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = (ROOT / "pyproject.toml").read_bytes() + "".join([extras, *others]).encode()
    digest = hashlib.sha256(wanted).hexdigest()
    stamp = folder / f"installed-{digest[:12]}"
    if stamp.exists():
        return python
    print(f"Installing into {folder.name}. This takes a minute or two, once.", flush=True)
    if not python.exists():
        venv.create(folder, with_pip=True)
    run(python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extras}", *others)
    stamp.touch()
    return python


def lowest_versions() -> list[str]:
    """Each dependency that has a lower bound, pinned to that bound."""
    import tomllib  # Not before the version of Python has been checked.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    listed = [*project["dependencies"], *project["optional-dependencies"]["test"]]
    bounds = (re.match(r"(.+)>=([\d.]+)", each) for each in listed)
    return [f"{bound[1]}=={bound[2]}" for bound in bounds if bound]


def install_browser(python: Path) -> None:
    """The tests take $CHROMIUM, or a chromium on the PATH, or else Playwright's own."""
    if os.environ.get("CHROMIUM") or shutil.which("chromium"):
        return
    is_root = sys.platform == "linux" and os.geteuid() == 0
    if is_root and platform.freedesktop_os_release()["ID"] == "debian":
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "--yes", "chromium")
    else:
        run(python, "-m", "playwright", "install", "--with-deps", "chromium")


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script meets whatever Python is at hand
        sys.exit(f"FiFa Dash needs Python 3.11 or newer; this is {platform.python_version()}.")
    if command == "app":
        run(install(VENV), ROOT / "app.py", *arguments)
    elif command == "test":
        folder, pins = (LOWEST_VENV, lowest_versions()) if "--lowest" in arguments else (VENV, [])
        if "--torch" in arguments:
            pins.append(TORCH)
        python = install(folder, "[test]", *pins)
        install_browser(python)
        os.chdir(ROOT)
        # Each core has a test already, and a library's waiting threads would only slow the others.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        options = [each for each in arguments if each not in ("--torch", "--long", "--lowest")]
        options += ["-m", "not long"] * ("--long" not in arguments)
        run(python, "-m", "pytest", *SIDE_BY_SIDE, *options)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
