"""Reads a forge's REST API from CI. The token goes to the address that CI gave, and to no other."""

import os

from donewell.project.http import ApiError, Client, is_token

ForgeError = ApiError


class Api(Client):
    def __init__(self, address: str, token: str, needs: str, headers: dict[str, str]) -> None:
        """`needs` says what the token must be allowed to do."""
        if not is_token(token.strip()):
            raise ForgeError(f"the job has no usable token. {needs}")
        headers = headers | {"Authorization": f"Bearer {token.strip()}"}
        super().__init__(address, headers, "the forge", needs, "Run the job again")


def variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise ForgeError(f"CI did not set {name}.")
    return value
