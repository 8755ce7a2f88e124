"""`gazelab new`: a commented protocol to edit."""

from argparse import Namespace

from experiment.settings.protocol import scenario_name
from experiment.settings.template import commented_protocol
from tracker import GazelabError


def main(args: Namespace) -> None:
    text = commented_protocol([scenario_name(name) for name in args.scenario or ["best-choice"]])
    path = args.file
    if path.suffix.lower() != ".toml":
        path = path.with_name(f"{path.name}.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise GazelabError(f"{path} exists already; name another file.") from error
    print(f"Wrote {path}. Edit it, and then try it with: gazelab check {path}")
