"""Checks that gazelab installs from wheels alone, on each Python that start.py will pick.

    python tools/check_wheels.py

It only resolves the versions, with uv, so one computer can check every system.
"""

import os
import runpy
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
START = runpy.run_path(str(ROOT / "start.py"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


class System(NamedTuple):
    name: str
    platform: str
    target: str
    lacks: tuple[str, ...] = ()
    """The extras whose makers publish no wheels for it."""


# With the oldest releases that the README names.
SYSTEMS = [
    System("Windows", "win32", "x86_64-pc-windows-msvc"),
    System("macOS on Apple Silicon", "darwin", "aarch64-apple-darwin"),
    System("macOS on Intel", "darwin", "x86_64-apple-darwin", lacks=("infolog",)),
    System("Linux", "linux", "x86_64-manylinux_2_31"),
]
MACOS, MACOS_WITH_EXTRAS = "12.0", "14.0"


def problem(system: System, version: str, with_extras: bool) -> str:
    """uv's explanation if there is no solution."""
    extras = [name for name in PROJECT["optional-dependencies"] if name not in system.lacks]
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--constraints=constraints.txt", "--only-binary=:all:"]
    command += [f"--python-platform={system.target}", f"--python-version={version}"]
    if with_extras:
        command += [f"--no-binary={START['COMPILED']}", *(f"--extra={name}" for name in extras)]
    macos = MACOS_WITH_EXTRAS if with_extras else MACOS
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    return (done.stderr or "uv failed") if done.returncode else ""


def main() -> int:
    cases = [
        (system, version, with_extras)
        for system in SYSTEMS
        for version in START["VERSIONS"][system.platform]
        for with_extras in (False, True)
    ]
    with ThreadPoolExecutor(4) as pool:
        problems = list(pool.map(lambda case: problem(*case), cases))
    for (system, version, with_extras), found in zip(cases, problems, strict=True):
        what = f"{system.name}, Python {version}{', with the extras' if with_extras else ''}"
        print(f"{what}: {found or 'all wheels'}")
    return int(any(problems))


if __name__ == "__main__":
    sys.exit(main())
