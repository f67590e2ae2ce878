"""What the server gives to whom."""

import io

import pytest
from PIL import Image

from insightsee_ros.review.app import make_app
from insightsee_ros.web.server import guarded
from support.bay import labels_in


@pytest.fixture
def client(review, sample):
    opened = review(sample)
    client = guarded(make_app(opened.session), token="secret", loopback_only=True).test_client()
    client.key = opened.rows()["r1"]["key"]
    return client


def save(client, token="secret", label="no", **options):
    return client.post(f"/api/labels?token={token}", json={"edits": [[client.key, "", label]]}, **options)


@pytest.mark.parametrize("token", ["", "secre", "secret2", "sécret"])
def test_nothing_but_the_pages_code_is_served_without_the_token(client, sample, token):
    rows = [f"/api/rows/{client.key}{end}" for end in ("", "/0.jpg", "/thumbnail.jpg")]
    for path in ("/", "/api/changes", "/api/next", *rows):
        assert client.get(f"{path}?token={token}").status_code == 403
        assert client.get(f"{path}?token=secret").status_code == 200
    assert (save(client, token).status_code, labels_in(sample)) == (403, {})
    assert client.get("/page/main.js").mimetype == "text/javascript"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_other_origins_are_refused_even_with_the_token(client, sample, headers):
    assert (save(client, headers=headers).status_code, labels_in(sample)) == (403, {})
    assert client.get(f"/api/rows/{client.key}/0.jpg?token=secret", headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:9000", "[::1]:9000"])
def test_a_tunnel_may_use_another_port(client, sample, host):
    assert save(client, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
    assert labels_in(sample) == {"r1": "no"}


def test_only_the_rows_pictures_are_served(client):
    picture = client.get(f"/api/rows/{client.key}/0.jpg?token=secret")
    assert Image.open(io.BytesIO(picture.data)).size == (160, 120)
    assert "default-src 'none'" in picture.headers["Content-Security-Policy"]
    for path in ("labels.csv", "images/1.jpg", "page/..%2Fapp.py", "api/rows/../0.jpg", f"api/rows/{client.key}/1.jpg"):
        assert client.get(f"/{path}?token=secret").status_code == 404


def test_a_label_that_is_no_answer_is_refused(client, sample):
    refused = save(client, label="<b>perhaps</b>")
    assert (refused.status_code, refused.mimetype, labels_in(sample)) == (422, "text/plain", {})
    assert client.post("/api/labels?token=secret", data="{").status_code == 400
