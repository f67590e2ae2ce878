"""The review page's addresses. A picture is named by its row, so no address can name another file."""

import math
from pathlib import Path
from typing import Any, Literal

from flask import Flask, Response, jsonify, request
from pydantic import BaseModel

from insightsee_ros.review.labels import Conflict, Edit
from insightsee_ros.review.session import Session
from insightsee_ros.web.server import page_app, text_response


class _Save(BaseModel):
    edits: list[Edit]
    cause: Literal["label", "undo"] = "label"


def make_app(session: Session) -> Flask:
    app = page_app(Path(__file__).with_name("page"))
    app.register_error_handler(Conflict, lambda error: text_response(error, 409))
    app.register_error_handler(LookupError, lambda error: text_response("This row or picture does not exist.", 404))

    @app.get("/api/changes")
    def changes() -> dict[str, Any]:
        """The order of many rows is large, so the page asks for it only while it is waiting for nothing else."""
        order_since = request.args.get("orderSince", math.inf, type=float)
        return session.changes(since=request.args.get("since", 0, type=int), order_since=order_since)

    @app.post("/api/labels")
    def save() -> dict[str, Any]:
        session.comparison.give_way()
        asked = _Save.model_validate_json(request.get_data())
        saved = session.labels.save(asked.edits, cause=asked.cause)
        return changes() | {"saved": saved}

    @app.delete("/api/notices/<int:number>")
    def dismiss(number: int) -> dict[str, Any]:
        with session.labels.lock:
            session.labels.notices.pop(number, None)
        return changes()

    @app.get("/api/next")
    def next_commands() -> Response:
        return jsonify(summary=session.summary(), commands=[each._asdict() for each in session.next_commands()])

    @app.get("/api/rows/<key>")
    def details(key: str) -> Response:
        return jsonify(session.details(key))

    @app.get("/api/rows/<key>/<int:index>.jpg")
    def picture(key: str, index: int) -> Response:
        return _jpeg(session.pictures.large(session.entry(key))[index].jpeg)

    @app.get("/api/rows/<key>/thumbnail.jpg")
    def thumbnail(key: str) -> Response:
        session.hold(key)
        return _jpeg(session.pictures.thumbnail(session.entry(key)))

    return app


def _jpeg(data: bytes) -> Response:
    return Response(data, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
