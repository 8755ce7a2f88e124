"""Turns a plain function into a JSON call, which `web/api.js` makes."""

import asyncio
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError, validate_call

from tracker import GazelabError


class FieldsError(GazelabError):
    """What is wrong with named values. The page shows each problem at its field, by its label."""

    def __init__(self, problems: dict[str, str]) -> None:
        """A problem may begin with its value's name, as in "pages should be at least 1."."""
        super().__init__(" ".join(problems.values()))
        self.problems = problems


def json_call(function: Callable[..., object]) -> Handler:
    """The posted object holds the arguments, checked against the function's annotations.

    The function runs on a thread, so a slow one holds up no other request.
    """
    checked = validate_call(function)

    async def handler(request: web.Request) -> web.Response:
        try:
            arguments = dict(await request.json())
        except (ValueError, TypeError) as error:
            raise GazelabError("The request is not a JSON object.") from error
        try:
            return web.json_response(await asyncio.to_thread(checked, **arguments))
        except ValidationError as error:
            problems = {" ".join(map(str, each["loc"])): each["msg"] for each in error.errors()}
            raise FieldsError(
                {name: _about(name, message) for name, message in problems.items()}
            ) from error

    return handler


def _about(name: str, message: str) -> str:
    """Pydantic calls every value "Input", and goes on to tell programmers why it did not parse."""
    message = message.partition(", unable to parse")[0].replace("valid integer", "whole number")
    rest = message.removeprefix("Input")
    return f"{name}{rest}." if rest != message else f"{name}: {message}."
