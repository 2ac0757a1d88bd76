"""Keeps out all but the browser that was given the address.

The token travels in every link and form. A cookie would also reach other ports of this machine.
"""

from secrets import compare_digest
from typing import Any

from flask import Flask, Response, abort, request

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'"
)


def guard(app: Flask, token: str) -> None:
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1 << 20)

    @app.before_request
    def require_token() -> None:
        if request.routing_exception:  # such as an untrusted Host
            raise request.routing_exception
        given = (request.form if request.method == "POST" else request.args).get("token", "")
        if not compare_digest(given.encode(), token.encode()):
            abort(403, "Open the address that `smoothing-lab review` printed. It is new each time.")
        if request.method == "POST" and request.origin not in (None, request.host_url[:-1]):
            abort(403, "This form comes from another site.")

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, Any]) -> None:
        if not endpoint.startswith("post_"):
            values["token"] = token

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response
