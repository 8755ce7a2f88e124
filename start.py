#!/usr/bin/python3
"""Installs gazelab into `.venv` beside this file, with all that it needs, and starts it.

    python3 start.py              the demo
    python3 start.py test         the tests; further arguments go to pytest
    python3 start.py COMMAND ...  any gazelab command

On Windows, write `py` for `python3`, or double-click this file for the demo.
This file has to run on whichever Python it finds, with nothing installed.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))

# The Pythons for which all that gazelab needs comes as wheels; tools/check_wheels.py checks that.
# On Windows, PsychoPy needs pywinhook, which has none for 3.12.
VERSIONS = {"win32": ("3.11",), "darwin": ("3.12", "3.11"), "linux": ("3.12", "3.11")}
COMPILED = "evdev"  # the logger's tests need it on Linux, and it has no wheels
NO_PYTHON = {
    "win32": "gazelab needs the 64-bit (x64) Python 3.11 on Windows, as PsychoPy does. Install it "
    "from python.org, or with 'winget install Python.Python.3.11', and start again. It can stay "
    "beside any other Python.",
    "other": "gazelab needs Python 3.11 or 3.12, as PsychoPy does; install one, and start again.",
}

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


def versions() -> tuple[str, ...]:
    return VERSIONS.get(sys.platform, VERSIONS["linux"])


def suits(*python: str) -> bool:
    """Neither a 32-bit Python nor Windows' build for Arm has the wheels."""
    check = (
        f"import sys, sysconfig; sys.exit('%d.%d' % sys.version_info[:2] not in {versions()} "
        "or sysconfig.get_platform() in ('win32', 'win-arm64'))"
    )
    return succeeds(*python, "-c", check)


def find_python() -> list[str]:
    others = [command for v in versions() for command in ([f"python{v}"], ["py", f"-{v}"])]
    for command in [[sys.executable], *others]:
        if suits(*command):
            return command
    sys.exit(NO_PYTHON.get(sys.platform, NO_PYTHON["other"]))


def wheel_options() -> list[str]:
    """Left to itself, pip takes a package's newest release even if it has to compile it."""
    if sys.platform == "linux" and platform.machine() != "x86_64":
        return ["--prefer-binary"]  # psychtoolbox has no wheel there
    return ["--only-binary=:all:", f"--no-binary={COMPILED}"]


def install_gazelab(for_tests: bool) -> None:
    """Does nothing if the last installation was of the same requirements, in the same place."""
    files = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(files + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / "installed.txt"
    done = stamp.read_text().split() if stamp.exists() and shutil.which(PYTHON) else []
    if wanted in done and ("dev" in done or not for_tests):
        return
    if not (suits(PYTHON) and succeeds(PYTHON, "-m", "pip", "--version")):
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
        *[*wheel_options(), "--editable", ".[dev]" if for_tests else "."],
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


def has_own_window() -> bool:
    """Whether the terminal closes when we end, as after a double click: it holds only Python."""
    if sys.platform == "win32":
        kernel, ids = ctypes.WinDLL("kernel32"), (ctypes.c_ulong * 64)()
        programs = []
        for process_id in ids[: kernel.GetConsoleProcessList(ids, len(ids))]:
            process = kernel.OpenProcess(0x1000, False, process_id)  # to ask about it, no more
            name = ctypes.create_unicode_buffer(1024)
            kernel.QueryFullProcessImageNameW(process, 0, name, ctypes.byref(ctypes.c_ulong(1024)))
            kernel.CloseHandle(process)
            programs.append(Path(name.value).name.lower())
        return bool(programs) and all(program.startswith("py") for program in programs)
    return False


def main_then_wait() -> int:
    """Keeps a window of our own open, so that an error or the results' place can be read."""
    status = 1
    try:
        status = main()
    except SystemExit as failure:
        print(failure.code, file=sys.stderr)
    except Exception:
        traceback.print_exc()
    input("Press Enter to close this window.")
    return status


if __name__ == "__main__":
    sys.exit(main_then_wait() if has_own_window() and sys.stdin.isatty() else main())
