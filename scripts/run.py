"""Set up .venv on a machine that has only Python, then start the app or run the tests.

python scripts/run.py app [FILE] [options of `fifa-dash serve`]
python scripts/run.py test [options of pytest]
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*command: str | Path) -> None:
    if status := subprocess.call(command):
        sys.exit(status)


def install(extras: str = "") -> None:
    """Install once for each version of the list of dependencies."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extras.encode()).hexdigest()
    stamp = VENV / f"installed-{digest[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv. This takes a minute or two, once.", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extras}")
    stamp.touch()


def install_browser() -> None:
    """The tests take $CHROMIUM, or a chromium on the PATH, or else Playwright's own."""
    if os.environ.get("CHROMIUM") or shutil.which("chromium"):
        return
    is_root = sys.platform == "linux" and os.geteuid() == 0
    if is_root and platform.freedesktop_os_release()["ID"] == "debian":
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "--yes", "chromium")
    else:
        run(PYTHON, "-m", "playwright", "install", "--with-deps", "chromium")


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script meets whatever Python is at hand
        sys.exit(f"FiFa Dash needs Python 3.11 or newer; this is {platform.python_version()}.")
    if command == "app":
        install()
        run(PYTHON, ROOT / "app.py", *arguments)
    elif command == "test":
        install("[test]")
        install_browser()
        os.chdir(ROOT)
        run(PYTHON, "-m", "pytest", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
