"""The web application: its addresses, who may ask for them, and what is said when something is wrong.

The token is the first part of every address. It is in no cookie, since a browser sends those to every port of a host.
"""

import secrets
from functools import partial

from flask import Flask, abort, redirect, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from transcript_tools.errors import DatabaseBusy, InvalidOption, NotFound, TranscriptToolsError
from transcript_tools.render.html.links import Addresses, Anchors
from transcript_tools.render.html.page import page, security_policy
from transcript_tools.store.database import Database
from transcript_tools.web.pages import pages
from transcript_tools.web.results import Results
from transcript_tools.web.visit import EmptyHistory, Unchanged, Visit
from transcript_tools.words import words_of

HOST = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": f"{security_policy()}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_STALE = (
    "Each run of `tt serve` has an address of its own, so that nobody else on this machine can read your history. "
    "Open the one that it printed."
)


class Site(Flask):
    """Attributes:
    token: The first part of every page's path.
    ticket: A path that leads to the first page once. Other users can see the address that a browser is started with.
    """

    def __init__(self, database: Database, *, sync: bool = True) -> None:
        super().__init__(__name__, static_folder=None)
        self.token, self.ticket = secrets.token_urlsafe(16), secrets.token_urlsafe(16)
        self._results = Results(database, sync=sync)
        self._pages = pages()
        self._menu = {name: name.capitalize() for name, each in self._pages.items() if not each.under}
        self.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
        self.add_url_rule("/<token>/", view_func=self._page, defaults={"name": "overview"}, endpoint="first")
        self.add_url_rule("/<token>/<name>", view_func=self._page)
        self.after_request(_with_headers)
        self.register_error_handler(Exception, self._problem)

    def _page(self, token: str, name: str) -> Response:
        if secrets.compare_digest(token.encode(), self.ticket.encode()):
            self.ticket = secrets.token_urlsafe(16)
            return redirect(f"/{self.token}/")
        if not secrets.compare_digest(token.encode(), self.token.encode()):
            abort(403)
        if not (asked := self._pages.get(name)):
            raise NotFound("There is no page of this name.")
        frame = {"menu": self._menu, "under": asked.under or name}
        answer = asked.answer(Visit(self._results, name, request.args.to_dict(), frame, filtered=asked.filtered))
        return _html(answer) if isinstance(answer, str) else answer

    def _problem(self, error: Exception) -> Response:
        """Flask would log the path, and the token with it."""
        if isinstance(error, Unchanged):
            return Response(status=204)
        if isinstance(error, HTTPException):
            outside = partial(page, "message", Anchors(()), "message", menu={})
            if error.code in (403, 404):
                return _html(outside(title="This link is out of date", message=_STALE), 403)
            return _html(outside(title=error.name, message=error.description), error.code or 400)
        inside = partial(page, "message", Addresses("message", {}, {}), "message", menu=self._menu, under=None)
        if isinstance(error, EmptyHistory):
            message = f"There are none in {error}. Name their folder with `tt serve --root`, or work with Claude Code."
            return _html(inside(title="No transcripts yet", message=message, stamp=self._results.stamp, poll_seconds=2))
        if isinstance(error, NotFound):
            return _html(inside(title="Not found", message=words_of(error.args[0])), 404)
        if isinstance(error, InvalidOption):
            return _html(inside(title="This cannot be shown", message=words_of(error.args[0])), 400)
        if isinstance(error, TranscriptToolsError):
            status = 503 if isinstance(error, DatabaseBusy) else 500
            return _html(inside(title="The history cannot be read now", message=str(error)), status)
        self.logger.error("A page failed, which is a bug in transcript-tools.", exc_info=error)
        return _html(inside(title="This page failed", message="That is a bug. The terminal has its details."), 500)


def _html(text: str, status: int = 200) -> Response:
    return Response(f"<!doctype html>\n{text}", status, mimetype="text/html")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
