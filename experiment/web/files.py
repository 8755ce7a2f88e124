"""Serves files from inside one folder, and from nowhere else."""

import contextlib
from pathlib import Path, PureWindowsPath

from aiohttp import web

# Not `mimetypes`, which on Windows takes whatever the registry says.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
}
_SANDBOX = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; form-action 'none'; "
    "frame-ancestors 'none'"
)


def confined(root: Path, name: str) -> Path:
    """What `name` is inside `root`. Neither `..` nor a link leads out."""
    # On Windows, merely resolving \\host\share would contact that host.
    if not PureWindowsPath(name).anchor and "\0" not in name:
        with contextlib.suppress(OSError):
            path = (root / name).resolve()
            if root.resolve() in path.parents and path.exists():
                return path
    raise web.HTTPNotFound(text="There is no such file.")


def send_file(root: Path, name: str, sandboxed: bool = False) -> web.FileResponse:
    """A `sandboxed` page may run its inline scripts, and save figures, but can load nothing."""
    path = confined(root, name)
    headers = {"Content-Type": _TYPES.get(path.suffix.lower(), "application/octet-stream")}
    if sandboxed:
        headers["Content-Security-Policy"] = _SANDBOX
    return web.FileResponse(path, headers=headers)
