"""Serves the review page on loopback, and writes the results' files behind the scenes."""

import logging
import secrets
import socket
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path

import click
from waitress.server import create_server

from grader.common.errors import Refusal
from grader.common.words import printable
from grader.outputs.alike import code_shape
from grader.review.app import create_app
from grader.review.live import LiveRecord


def serve(folder: Path, port: int, open_browser: bool) -> None:
    with ExitStack() as cleanup:
        live, token = LiveRecord(folder, cleanup), secrets.token_urlsafe(24)
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise Refusal(
                f"Port {port} cannot be used ({error.strerror}); choose another."
            ) from error
        # After a crash the files may be behind the record. This also fills the caches.
        for result in live.publish().sheet.results:
            for item in result.items:
                code_shape(item)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(create_app(live, token), sockets=[listener])
        threading.Thread(target=server.run, daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
        with suppress(KeyboardInterrupt):
            click.echo(f"Open {address}\nDecisions are saved at once. End with Ctrl-C.")
            if open_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            _keep_files_current(live)
        live.publish()
        click.echo(printable(f"The files in {folder} are up to date."))


def _keep_files_current(live: LiveRecord) -> None:
    while True:
        time.sleep(0.1)
        try:
            if live.is_due:
                live.publish()
        except (Refusal, OSError) as error:  # such as a table that is open in Excel
            click.echo(
                printable(f"The files could not be written; trying again: {error}"), err=True
            )
            time.sleep(10)
