"""Putting the rating app on a port."""

import ipaddress
import socket

from howsure._core.errors import InputError
from howsure._core.extras import needed
from howsure._core.wording import printable
from howsure.human._study.store import Store

_PURPOSE = "Studies in the browser"


class Server:
    """It listens from the start, so a link works as soon as it can be printed."""

    def __init__(self, store: Store, host: str, port: int) -> None:
        needed("starlette", _PURPOSE)
        uvicorn = needed("uvicorn", _PURPOSE)
        from howsure.human._study.server.app import rating_app

        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=1024)
        except (OSError, TypeError) as fault:
            reason = str(getattr(fault, "strerror", fault)).partition(" (while")[0]
            raise InputError(
                f"Cannot listen on port {port} of {printable(host)}: {reason}. Choose another "
                "--port or --host."
            ) from fault
        # asyncio leaves this off for a socket that it did not make, and replies then wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self._socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(bound).is_loopback
        self.origin = origin(host, bound, port)
        config = uvicorn.Config(
            rating_app(store),
            http="h11",
            ws="none",
            lifespan="off",
            log_level="error",
            access_log=False,  # Addresses hold the tokens.
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def link(self, token: str) -> str:
        return f"{self.origin}/{token}/start"

    def run(self) -> None:
        with self._socket:
            self._server.run([self._socket])


def origin(host: str, bound: str, port: int) -> str:
    """On every interface at once, the machine goes by its name."""
    name = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else host
    return f"http://{f'[{name}]' if ':' in name else name}:{port}"
