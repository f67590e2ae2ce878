"""Model calls in sequence when the reasoners agree at once, as a slow scripted server sees them."""

from common import report

from insightsee_ros import Engine, Frame, Question, Settings
from support.pictures import quadrants
from support.server import Say, ScriptedServer

with ScriptedServer(Say("Reason: It stands ajar.\nAnswer: yes", delay=0.5)) as server:
    with Engine(Settings(base_url=server.url, model="scripted")) as engine:
        for _ in ("warming up", "measured"):
            direct = engine.ask(Question("Is it open?", image=Frame(quadrants()), strategy="direct"))
        server.calls.clear()
        debate = engine.ask(Question("Is it open?", image=Frame(quadrants()), strategy="debate"))
    ratio = debate.usage.seconds / direct.usage.seconds
    report("Calls in sequence", f"{server.depth()} of {len(server.calls)}, {ratio:.2f}x the time of direct", 3)
