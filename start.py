#!/usr/bin/env python3
"""Installs gazelab into `.venv` beside this file, with all that it needs, and starts it.

    python3 start.py              the demo
    python3 start.py test         the tests; further arguments go to pytest
    python3 start.py COMMAND ...  any gazelab command

This file has to run on whichever Python it finds, with nothing installed.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
VERSIONS = ("3.12", "3.11")

# Debian's and Ubuntu's packages, by the library or program that each provides.
LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libGLX_mesa.so.0": "libglx-mesa0",
    "libGLU.so.1": "libglu1-mesa",
    "libX11.so.6": "libx11-6",
    "libfontconfig.so.1": "libfontconfig1",
    "libgomp.so.1": "libgomp1",
}
VIRTUAL_SCREEN = {"Xvfb": "xvfb", "xauth": "xauth"}
FOR_TESTS = {
    **VIRTUAL_SCREEN,
    "xdotool": "xdotool",
    "chromium": "chromium",
    "gcc": "build-essential",
}
# The logger's badge needs Tk, and one of pynput's dependencies is compiled on Linux.
OF_PYTHON = {
    "python3-tk": "import tkinter",
    "python3-dev": "import sysconfig; open(sysconfig.get_path('include') + '/Python.h')",
}


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def run(*command: str, failure: str) -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(failure)


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system(packages: list[str]) -> None:
    if not packages:
        return
    names = " ".join(packages)
    if not shutil.which("apt-get"):
        sys.exit(f"Install your system's equivalents of Debian's {names}, and start again.")
    as_root = ["env", "DEBIAN_FRONTEND=noninteractive"]
    if sys.platform != "win32" and os.geteuid() != 0:
        question = f"gazelab needs {names}. Install with sudo? [y/N] "
        if not (sys.stdin.isatty() and input(question).strip().lower() in ("y", "yes")):
            sys.exit(f"Run 'sudo apt-get install {names}', and start again.")
        as_root.insert(0, "sudo")
    print(f"Installing {names}...", flush=True)
    subprocess.run([*as_root, "apt-get", "update", "-qq"])  # one stale source need not stop us
    run(
        *[*as_root, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages],
        failure=f"apt-get could not install {names}; its message is above.",
    )


def find_python() -> list[str]:
    check = f"import sys; sys.exit('%d.%d' % sys.version_info[:2] not in {VERSIONS})"
    others = [command for v in VERSIONS for command in ([f"python{v}"], ["py", f"-{v}"])]
    for command in [[sys.executable], *others]:
        if succeeds(*command, "-c", check):
            return command
    sys.exit("gazelab needs Python 3.11 or 3.12, as PsychoPy does; install one, and start again.")


def install_gazelab(for_tests: bool) -> None:
    """Does nothing if the last installation was of the same requirements, in the same place."""
    files = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(files + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / "installed.txt"
    done = stamp.read_text().split() if stamp.exists() and shutil.which(PYTHON) else []
    if wanted in done and ("dev" in done or not for_tests):
        return
    if not succeeds(PYTHON, "-m", "pip", "--version"):
        python = find_python()
        if sys.platform == "linux" and not succeeds(*python, "-c", "import ensurepip"):
            install_system(["python3-venv"])
        run(*python, "-m", "venv", "--clear", str(VENV), failure=f"{VENV} could not be made.")
    if for_tests and sys.platform == "linux":
        install_system(
            [name for name, code in OF_PYTHON.items() if not succeeds(PYTHON, "-c", code)]
        )
    print("Installing gazelab. This takes a few minutes, once...", flush=True)
    run(
        *[PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"],
        *["--editable", ".[dev]" if for_tests else "."],
        failure="pip could not install gazelab; its message is above.",
    )
    stamp.write_text(wanted + (" dev" if for_tests else ""))


def main() -> int:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments.insert(0, "demo")
    testing = arguments[0] == "test"
    no_screen = sys.platform == "linux" and not os.environ.get("DISPLAY")
    virtual_screen = no_screen and (arguments[0] == "demo" or "--autopilot" in arguments)
    if sys.platform == "linux":
        programs = FOR_TESTS if testing else VIRTUAL_SCREEN if virtual_screen else {}
        missing = [package for library, package in LIBRARIES.items() if not loads(library)]
        missing += [package for program, package in programs.items() if not shutil.which(program)]
        install_system(missing)
    install_gazelab(testing)
    if testing:
        pytest = [PYTHON, "-m", "pytest", "--numprocesses=2", "--dist=loadfile"]
        return subprocess.run([*pytest, *arguments[1:]], cwd=ROOT).returncode
    command = [PYTHON, "-P", "-m", "experiment", *arguments]
    if virtual_screen:
        print("There is no screen, so the autopilot runs this on a virtual one.", flush=True)
        command = ["xvfb-run", "-a", "-s", "-screen 0 1280x800x24", *command, "--autopilot"]
    process = subprocess.Popen(command)
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # gazelab got it too, and has to finish writing
            continue


if __name__ == "__main__":
    sys.exit(main())
