"""Turns a plain function into a JSON call, which `web/api.js` makes."""

import asyncio
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError, validate_call

from tracker import GazelabError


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
            problem = error.errors()[0]
            name = " ".join(map(str, problem["loc"])).replace("_", " ").capitalize()
            raise GazelabError(f"{name}: {problem['msg']}.") from error

    return handler
