"""A key, the ways in which a server repeats it, and the places where people paste it."""

import json

from support.server import Http

SECRET = "Zq7Lm2Xv9Rt4Bn6Kd1Ws"
KEY = f"sk-{SECRET}"
PASTED = {
    "api_key_env": ("api_key_env", KEY),
    "userinfo": ("base_url", f"http://me:{KEY}@127.0.0.1:1/v1"),
    "query": ("base_url", f"http://127.0.0.1:1/v1?key={KEY}"),
    "extra_body": ("extra_body", json.dumps({"api_key": KEY})),
}


def in_an_error(call):
    return Http(401, {"error": {"message": f"Refused: {call.headers['authorization']}"}})


def in_a_reply(call):
    return f"Reason: I got {call.headers['authorization']}.\nAnswer: yes"


def written(folder):
    return "".join(f"{file}\n{file.read_text('latin-1')}" for file in folder.rglob("*") if file.is_file())
