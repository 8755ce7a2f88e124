"""`gazelab console`: serves the operator's page until Ctrl+C."""

from argparse import Namespace
from ipaddress import ip_address

from experiment.console.app import Console
from experiment.settings.rig import DEFAULT_FILE
from experiment.web.browser import open_browser
from experiment.web.server import LOOPBACK, Server
from tracker import GazelabError


def main(args: Namespace) -> None:
    try:
        host = ip_address(args.host or LOOPBACK)
    except ValueError as error:
        raise GazelabError(f"--host {args.host} is not an IP address; give one.") from error
    if host.is_unspecified:
        raise GazelabError(f"--host {host} is every network; give this computer's address on one.")
    if args.data.is_file():
        raise GazelabError(f"--data {args.data} is a file; name a folder.")
    server = Server()
    console = Console(server, args.data, args.rig or DEFAULT_FILE)

    def ready(origin: str) -> None:
        address = origin + console.area.path
        print(f"The console is at {address}", flush=True)
        print("Keep this window open. Ctrl+C closes the console, and a running session goes on.")
        if not host.is_loopback:
            print("WARNING: the connection is not encrypted; use it on a private cable only.")
        if not args.no_browser:
            open_browser(address)

    server.run(str(host), args.port, ready)
