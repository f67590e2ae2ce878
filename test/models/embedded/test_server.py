"""The embedded server with a real model. The hub is a stand-in, except for the one download of smolvlm-256m."""

import asyncio
import base64
import json
import os
import signal
import subprocess
import urllib.error
import urllib.request
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from huggingface_hub import hf_hub_download

from insightsee_ros import Engine, Question, Settings, SettingsError, Status
from insightsee_ros.cli.demo import sample_picture
from insightsee_ros.core import ROLES, PromptImage, Usage
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.models.chat import Prompt
from insightsee_ros.models.embedded import catalog, store, vision_check
from insightsee_ros.models.embedded.smolvlm import SOURCE_FILES
from insightsee_ros.models.pool import ModelPool
from insightsee_ros.models.profiles import PROFILES
from insightsee_ros.settings.store import SettingsStore
from support.hub import Hub
from support.processes import INSIGHTSEE, has_ended, insightsee, until

pytestmark = pytest.mark.downloads

SMALL = catalog.REPOSITORIES["smolvlm-256m"]
QWEN = catalog.REPOSITORIES[catalog.BEST]
ONLY_THE_MODEL = ("--set", "embedded_threads=1", "--set", "debate_tools=")
PATIENT = (*ONLY_THE_MODEL, "--set", "timeout=86400")  # so that auto wants Qwen on any machine


@pytest.fixture(scope="module")
def gguf():
    return store.fetch("smolvlm-256m")


@pytest.fixture
def hub(cleanup, monkeypatch, tmp_path, gguf):
    """Serves the small model's safetensors as the larger one's too, and has an empty cache."""
    sources = {name: Path(hf_hub_download(SMALL, name, revision=catalog.REVISIONS[SMALL])) for name in SOURCE_FILES}
    hub = cleanup(Hub(dict.fromkeys(PROFILES["smolvlm"].repositories.values(), sources)))
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HF_ENDPOINT": hub.address, "HF_HOME": str(tmp_path / "hf"), "NO_PROXY": "*"}.items():
        monkeypatch.setenv(name, value)
    return hub


def large_files(folder):
    return [file.name for file in folder.rglob("*") if file.suffix in (".gguf", ".incomplete", ".unfinished")]


def test_converted_weights_carry_the_models_name_for_llama_server_to_list(monkeypatch, tmp_path):
    monkeypatch.setattr(store.hub, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(store, "download", lambda *_, revision: tmp_path)
    monkeypatch.setattr(store, "convert", lambda _, *files: [file.touch() for file in files])
    assert store.fetch("smolvlm-256m").weights.name == "smolvlm-256m-Q8_0.gguf"


def test_a_real_model_answers_with_one_encode_on_a_locked_loopback_server():
    def asked(text, choices=(), **options):
        return engine.ask(Question(text, choices, image=sample_picture(), **options))

    with Engine(Settings(model="smolvlm-256m", timeout=280, embedded_threads=1, min_confidence=0)) as engine:
        debate = asked("What lies on the saucer?", ["a key", "a spoon", "a pen"])
        assert (debate.status, debate.answer, debate.model) == (Status.ANSWERED, "a spoon", "smolvlm-256m")
        assert {turn.agent for turn in debate.turns} == {"describer", "reasoner_a", "reasoner_b", "decider"}
        assert debate.usage.cached_tokens >= (debate.usage.calls - 1) * 64  # the picture's tokens
        assert asked("Is there a spoon?", strategy="vote").answer == "yes"
        assert asked("Is there a dog?", strategy="direct").answer == "no"
        count = asked("How many cups are there?", strategy="direct")
        assert count.answer == "1"
        assert 0 < count.confidence < 1

        [child] = [p for p in psutil.Process().children() if "smolvlm-256m" in p.cmdline()]
        [address] = [c.laddr for c in child.net_connections() if c.status == psutil.CONN_LISTEN]
        assert address.ip == "127.0.0.1"
        keyless = urllib.request.Request(f"http://127.0.0.1:{address.port}/v1/chat/completions", b"{}")
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(keyless)
    assert has_ended(child)


def test_loading_warms_the_server_up_and_a_call_without_a_picture_does_not_displace_the_picture():
    picture = PromptImage("data:image/png;base64," + base64.b64encode(vision_check.circle("green")).decode())
    seeing = Prompt(images=(picture,), text="Is it round?", max_tokens=1)
    settings = Settings(model="smolvlm-256m", strategy="direct", embedded_threads=1)

    async def cached_tokens(pool):
        model = await pool.model(settings.agent_model("decider"))
        prompts = (seeing, Prompt(text="Is snow white?", max_tokens=1), replace(seeing, text="Is it red?"))
        return [(await model.complete(prompt, Usage())).count.cached for prompt in prompts]

    with EngineRuntime(SettingsStore(settings)) as engine:
        engine.load().result()
        first, blind, again = asyncio.run_coroutine_threadsafe(
            cached_tokens(engine.pipeline.pool), engine.loop
        ).result()
    assert min(first, again) >= 64 > blind  # the picture's tokens; the warm-up has shown the same picture


def test_the_real_server_holds_a_reply_to_the_schema():
    settings = Settings(model="smolvlm-256m", reply_style="together", embedded_threads=1)
    schema = {"type": "object", "properties": {"answer": {"enum": ["Lisbon"]}}, "required": ["answer"]}
    schema["additionalProperties"] = False
    prompt = Prompt(text="Is snow white?", max_tokens=32, logprobs=True, json_schema=schema)

    async def complete():
        pool = ModelPool(SettingsStore(settings))
        try:
            return await (await pool.model(settings.agent_model("decider"))).complete(prompt, Usage())
        finally:
            await pool.close()

    reply = asyncio.run(complete())
    assert json.loads(reply.text) == {"answer": "Lisbon"}
    assert reply.text in "".join(token.text for token in reply.tokens)


def test_a_loaded_model_knows_its_weights_and_its_threads_do_not_spin_for_long(gguf, monkeypatch):
    monkeypatch.delenv("GOMP_SPINCOUNT", raising=False)
    settings = Settings(model=str(gguf.weights.parent))

    async def load():
        pool = ModelPool(SettingsStore(settings))
        try:
            models = await pool.models({role: settings.agent_model(role) for role in ROLES})
            [child] = [p for p in psutil.Process().children() if settings.model in p.cmdline()]
            return {model.weights for model in models.values()}, child.environ()
        finally:
            await pool.close()

    weights, environment = asyncio.run(load())
    assert weights == {store.fetch(settings.model).identity}
    assert 0 < int(environment["GOMP_SPINCOUNT"]) <= 1000


def test_a_crashed_server_is_started_again(gguf):
    with Engine(Settings(model=str(gguf.weights.parent))) as engine:
        engine.load().result()
        [child] = [p for p in psutil.Process().children() if str(gguf.weights.parent) in p.cmdline()]
        child.kill()
        until(lambda: not child.is_running())
        until(lambda: engine.load().result() and psutil.Process().children())


def test_auto_takes_the_gguf_repository_and_then_needs_no_network(hub, gguf):
    files = {"Qwen-F16.gguf": gguf.projector, "Qwen-Q4_K_M.gguf": gguf.weights, "mmproj-Q8_0.gguf": gguf.projector}
    hub.repositories[QWEN] = files
    pulled = insightsee("pull", *PATIENT)
    assert pulled.stdout == "qwen3-vl-2b is ready for use offline.\n", pulled.stderr
    assert "100%" in pulled.stderr
    hub.requests.clear()
    assert insightsee("pull", QWEN).returncode == 0
    assert hub.requests == []


def test_auto_falls_back_and_says_why_but_a_named_model_is_never_swapped(hub, picture_file):
    hub.repositories[QWEN] = {"weights.gguf": picture_file, "mmproj.gguf": picture_file}
    named = insightsee("ask", picture_file, "Is it red?", "--model", catalog.BEST, "--json")
    assert (named.returncode, json.loads(named.stdout)["status"]) == (1, "model_error")

    pulled = insightsee("pull", *PATIENT)
    assert pulled.stdout == "smolvlm-500m is ready for use offline.\n", pulled.stderr
    assert "qwen3-vl-2b did not start" in pulled.stderr
    hub.requests.clear()
    assert insightsee("pull", "smolvlm-500m").returncode == 0
    assert hub.requests == []


def test_auto_measures_once_and_asks_for_no_model_that_would_take_too_long(hub):
    first = insightsee("pull", *ONLY_THE_MODEL, "--set", "timeout=0.01")
    assert first.stdout == "smolvlm-256m is ready for use offline.\n", first.stderr
    assert "Measuring the speed" in first.stderr
    assert not [path for path in hub.requests if QWEN in path or "500M" in path]
    again = insightsee("pull", *ONLY_THE_MODEL, "--set", "timeout=0.02")
    assert (again.stdout, "Measuring the speed" in again.stderr) == (first.stdout, False)


def test_a_model_that_cannot_be_fetched_names_the_cure(hub):
    refused = insightsee("pull", "nobody/nothing")
    assert refused.returncode == 1
    assert "cannot be fetched (403" in refused.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("during", ["download", "conversion"])
def test_an_interrupted_first_start_leaves_nothing_half_made(hub, tmp_path, during, ending):
    hub.stall = during == "download"
    with subprocess.Popen([*INSIGHTSEE, "pull", "smolvlm-256m"], stderr=subprocess.PIPE, text=True) as pull:
        until(hub.stalled.is_set if hub.stall else lambda: list(tmp_path.rglob("*.unfinished")), 120)
        [child] = psutil.Process(pull.pid).children()
        os.kill(pull.pid, ending)
        assert "Traceback" not in pull.stderr.read()
    until(lambda: has_ended(child))
    assert large_files(tmp_path) == []


def test_an_unknown_name_stops_the_start():
    with pytest.raises(SettingsError, match=r"one of auto, smolvlm-256m.*set base_url"):
        Engine(Settings(model="gpt-4o"))
