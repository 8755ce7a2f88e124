"""Checksums of the stimuli that a session uses, so that it resumes only with the same ones."""

from collections.abc import Mapping
from pathlib import Path

import xxhash

from experiment.scenarios.base import Materials
from experiment.session.plan import Plan

_NAMED = 3


def fingerprints(plan: Plan, materials: Materials) -> dict[str, str]:
    """By what to call each. Only files that the plan has just read count, however many lie near."""
    named = [plan.protocol.font]
    for block in plan.blocks:
        # A lab's own scenario may have to be mended before its session can go on.
        named += [value for key, value in block.settings if key != "module"]
    files = {str(path): path for path in named if isinstance(path, Path) and path.is_file()}
    files |= materials.image_files
    return {name: xxhash.xxh3_64_hexdigest(path.read_bytes()) for name, path in files.items()} | {
        name: xxhash.xxh3_64_hexdigest(text.encode(errors="replace"))
        for block in plan.blocks
        for name, text in block.source_texts.items()
    }


def changed(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """The first few that differ, in words. Empty if none does."""
    names = sorted(name for name in before.keys() & now.keys() if before[name] != now[name])
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
