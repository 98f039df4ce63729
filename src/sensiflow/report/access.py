"""Who may read the dashboard."""

import binascii
from base64 import b64decode
from hmac import compare_digest
from ipaddress import ip_address

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from sensiflow.errors import InputError

TOKEN_VARIABLE = "SENSIFLOW_DASHBOARD_TOKEN"
TOKEN_CHARACTERS = 16

_ADVICE = f"Set {TOKEN_VARIABLE} to a secret, such as the output of `openssl rand -hex 24`."


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_token(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f"On '{host}' other machines can reach the dashboard, so it needs a token. {_ADVICE}"
        )
    if token and (len(token) < TOKEN_CHARACTERS or not all("!" <= each <= "~" for each in token)):
        raise InputError(
            f"The dashboard's token needs at least {TOKEN_CHARACTERS} ASCII characters, and no space. {_ADVICE}"
        )


def refusal(request: Request, token: str | None) -> Response | None:
    if token:
        if compare_digest(_offered(request), token.encode()):
            return None
        return PlainTextResponse(
            "The dashboard needs its token: as the password, with any user name, or as a bearer token.",
            401,
            {"WWW-Authenticate": 'Basic realm="Sensiflow: the password is the token"'},
        )
    # A web page can point its own domain at 127.0.0.1, and would then be let in as a local reader.
    if is_loopback(_host_name(request.headers.get("host", ""))):
        return None
    return PlainTextResponse(
        f"Without a token the dashboard answers only to localhost. Behind a proxy, set {TOKEN_VARIABLE}.", 403
    )


def _host_name(header: str) -> str:
    name, colon, port = header.rpartition(":")
    return (name if colon and port.isdecimal() else header).removeprefix("[").removesuffix("]")


def _offered(request: Request) -> bytes:
    """A token never goes in the address, so that links can be shared and logs hold none."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.encode()
    try:
        return b64decode(value.encode()).partition(b":")[2] if scheme.lower() == "basic" else b""
    except binascii.Error:
        return b""
