"""Settings that list host names or origins, with commas between them."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import NoDecode

_NAME = r"[\w.-]+"


def split_at_commas(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _parse_host(text: str) -> str:
    if not re.fullmatch(_NAME, text, re.ASCII):
        raise ValueError(f"{text!r} is not a host name without a port, such as accforge.example.org")
    return text.lower()


def _parse_origin(text: str) -> str:
    """As a browser sends it: in lower case, and without the scheme's own port."""
    match = re.fullmatch(rf"(https?)://({_NAME}|\[[0-9a-f:]+\])(:[0-9]+)?/?", text.lower(), re.ASCII)
    if match is None:
        raise ValueError(f"{text!r} is not an origin, such as https://accforge.example.org")
    scheme, name, port = match.groups("")
    return f"{scheme}://{name}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"


HostNames = Annotated[
    tuple[Annotated[str, AfterValidator(_parse_host)], ...], NoDecode, BeforeValidator(split_at_commas)
]
Origins = Annotated[
    tuple[Annotated[str, AfterValidator(_parse_origin)], ...], NoDecode, BeforeValidator(split_at_commas)
]
