"""The live page's addresses. Each is answered by asking the node, so the node does nothing while no page is open."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from flask import Flask, request

from insightsee_ros.core import Encoded
from insightsee_ros.core.activity import Snapshot
from insightsee_ros.core.recalling import RecallDecision
from insightsee_ros.nodes.client.client import NodeClient
from insightsee_ros.nodes.live.own_requests import Asked, OwnRequests
from insightsee_ros.nodes.live.stations import NewQuestion, NewStation, save_station, saved_station
from insightsee_ros.web.server import page_app

_MAX_SIDE = 960


@contextmanager
def live_app(node_name: str) -> Iterator[Flask]:
    """The node need not be running yet. Requests from the page that are still open at the end are canceled."""
    with NodeClient(node_name) as node, start_blocking_portal() as portal:
        try:
            yield _make_app(node, portal)
        finally:
            portal.call(portal.stop, True)


def _make_app(node: NodeClient, portal: BlockingPortal) -> Flask:
    """The server's threads reach the client's event loop through `portal`."""
    app, own = page_app(Path(__file__).with_name("page")), OwnRequests(node, portal)

    def snapshot(**which: Any) -> Snapshot:
        return portal.call(partial(node.snapshot, **which))

    @app.get("/api/description")
    def description() -> dict[str, Any]:
        return asdict(portal.call(node.describe))

    @app.get("/api/activity")
    def activity() -> dict[str, Any]:
        after = min(max(request.args.get("after", 0, type=int), 0), 2**63)
        return asdict(portal.call(partial(node.activity, after=after))) | {"node": node.node_name, "own": own.open()}

    @app.get("/api/pictures")
    def pictures() -> dict[str, Any]:
        which = {name: request.args.get(name, "") for name in ("camera", "request_id")}
        return _for_the_page(snapshot(**which, max_side=_MAX_SIDE))

    @app.post("/api/requests")
    def ask() -> dict[str, Any]:
        return asdict(own.start(Asked.model_validate_json(request.get_data())))

    @app.get("/api/requests/<request_id>")
    def result(request_id: str) -> dict[str, Any]:
        if request_id in own.open():
            return {"is_open": True}
        if not (decision := own.result(request_id)):
            return {}
        content = asdict(decision)
        if isinstance(decision, RecallDecision):
            for shown, sighting in zip(content["sightings"], decision.sightings, strict=True):
                shown["image"] = _data_url(sighting.image)
        return {"decision": content}

    @app.delete("/api/requests/<request_id>")
    def cancel(request_id: str) -> dict[str, Any]:
        own.cancel(request_id)
        return {}

    @app.post("/api/stations")
    def add_station() -> dict[str, Any]:
        new = NewStation.model_validate_json(request.get_data())
        save_station(new.name, snapshot(camera=new.camera, max_side=0))
        return {}

    @app.get("/api/stations")
    def station() -> dict[str, Any]:
        path, picture = saved_station(request.args.get("name", ""))
        return {"station": str(path), "image": _data_url(picture)}

    @app.post("/api/yaml")
    def question_as_yaml() -> dict[str, Any]:
        return {"yaml": NewQuestion.model_validate_json(request.get_data()).as_yaml()}

    return app


def _for_the_page(snapshot: Snapshot) -> dict[str, Any]:
    pictures = [asdict(picture) | {"image": _data_url(picture.image)} for picture in snapshot.pictures]
    return {"pictures": pictures, "message": snapshot.message}


def _data_url(image: Encoded) -> str:
    return f"data:image/{'png' if image.format == 'png' else 'jpeg'};base64,{base64.b64encode(image.data).decode()}"
