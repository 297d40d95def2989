"""Runs the console in a thread of this process."""

import gc
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import duckdb
import uvicorn

from tagging_platform.console.app import Console, create_app
from tagging_platform.console.common.jinja import compile_templates
from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.marts.redaction import open_redacted_marts
from tagging_platform.storage.home import Home

_STOP_TIMEOUT_S = 3


@dataclass(frozen=True)
class ConsoleServer:
    """The running console."""

    thread: threading.Thread
    app: Console

    def warm_up(self) -> None:
        """Does the work that the first visit to each screen would otherwise wait for."""
        compile_templates()
        self.app.state.api_document()
        # Its list of withheld pages is kept. A fault here is for a screen to report.
        with (
            suppress(PlatformError, duckdb.Error),
            open_redacted_marts(self.app.state.home.current()),
        ):
            pass
        # What is loaded by now stays, and a full collection would walk it all during some request.
        gc.freeze()

    def check_running(self) -> None:
        if not self.thread.is_alive():
            raise PlatformError("The console stopped unexpectedly.")


@contextmanager
def serving_console(home: Home) -> Iterator[ConsoleServer]:
    """Yields once the port is taking connections."""
    app = create_app(home)
    config = uvicorn.Config(
        app,
        # Paths hold one-time secrets and people's ids.
        access_log=False,
        log_level="error",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_STOP_TIMEOUT_S,
    )
    server = uvicorn.Server(config)
    with _listen(home.settings.serve.console_host, home.settings.serve.console_port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield ConsoleServer(thread, app)
        finally:
            server.should_exit = True
            thread.join(2 * _STOP_TIMEOUT_S)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"The console cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another port with TAGGING_SERVE__CONSOLE_PORT."
        ) from None
    # Without it, each answer on a kept connection waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
