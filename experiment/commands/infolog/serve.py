"""`gazelab infolog serve`: serves the search page until Ctrl+C."""

from argparse import Namespace

from experiment.infolog.engine import Engine
from experiment.infolog.page.app import SearchPage
from experiment.web.browser import open_browser
from experiment.web.server import LOOPBACK, Server


def main(args: Namespace) -> None:
    server = Server()
    page = SearchPage(server, Engine(args.index))

    def ready(origin: str) -> None:
        address = origin + page.area.path
        print(f"The search page is at {address}\nCtrl+C closes it.", flush=True)
        if not args.no_browser:
            open_browser(address)

    server.run(LOOPBACK, args.port, ready)
