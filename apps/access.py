"""Who may open files from the app: only a browser that was given this run's token.

The page sends the token with each request that needs it. A cookie would also go to other ports of this
computer, where another user may be listening.
"""

import secrets

from studio.errors import StudioError

TOKEN = secrets.token_hex(24)
_tickets: set[str] = set()


def require(token: object) -> None:
    if not secrets.compare_digest(str(token).encode(errors="replace"), TOKEN.encode()):
        raise StudioError(
            "This browser may not open files: open the address that `studio launch` printed, with its token."
        )


def new_ticket() -> str:
    """It stands for the token on a browser's command line, which other users can read. It works once."""
    _tickets.add(ticket := secrets.token_hex(24))
    return ticket


def redeem(ticket: str) -> str | None:
    try:
        _tickets.remove(ticket)
    except KeyError:
        return None
    return TOKEN
