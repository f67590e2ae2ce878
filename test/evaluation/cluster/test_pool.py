"""Workers on machines that differ, which a cluster on one machine cannot show. Their Engines are real."""

import asyncio
from contextlib import ExitStack, nullcontext
from copy import copy

import pytest

from insightsee_ros.core import InputError
from insightsee_ros.engine import startup
from insightsee_ros.evaluation import evaluate
from insightsee_ros.evaluation.cluster import pool
from insightsee_ros.evaluation.cluster.cluster import Cluster
from insightsee_ros.evaluation.cluster.handle import WorkerHandle, WorkerLost
from insightsee_ros.evaluation.cluster.worker import RayWorker
from support.datasets import seeing, write_rows
from support.judge import competent
from support.server import Http, ScriptedServer


@pytest.fixture
def machines(monkeypatch, cleanup):
    """Each worker runs in this process, and reaches a server of its own at the configured address."""

    def make(*servers):
        unused, workers = list(servers), []

        class InProcess(WorkerHandle):
            worker = None

            async def call(self, method, *arguments, timeout=None):
                if method == "greet":
                    if not self.worker:
                        self.worker, self.server = RayWorker(), unused.pop(0)
                        workers.append(self.worker)
                    return self.server.address, (await self.worker.greet())[1]
                if method == "wait_forever":
                    while self.alive:
                        await asyncio.sleep(0.01)
                    raise WorkerLost
                if method != "ask":
                    arguments = (self._here(arguments[0]), *arguments[1:])
                return await getattr(self.worker, method)(*arguments)

            def _here(self, given):
                if hasattr(given, "settings"):
                    bundle = copy(given)
                    bundle.settings = given.settings.changed({"base_url": self.server.url})
                    return bundle
                return given.model_copy(update={"base_url": self.server.url})

        def cluster_at(address, settings, strategies, *, concurrency):
            return nullcontext(Cluster(settings, strategies, {"CPU": len(servers)}, concurrency=len(servers)))

        monkeypatch.setattr(pool, "WorkerHandle", InProcess)
        monkeypatch.setattr(evaluate, "cluster_at", cluster_at)
        cleanup(ExitStack()).callback(lambda: [worker._backend.close() for worker in workers])

    return make


def test_a_machine_with_a_stale_key_costs_no_row(machines, run, cleanup, tmp_path, caplog):
    sick, well = cleanup(ScriptedServer(Http(401))), cleanup(ScriptedServer(seeing))
    machines(sick, well)
    done = run(write_rows(tmp_path, [{"answer": "yes"}] * 20), ray="auto")
    assert (done.code, [row["score"] for row in done.lines]) == (0, [1] * 20)
    assert f"failed on {sick.address}" in caplog.text
    assert len(sick.calls) < 5


def test_an_outage_of_every_machine_makes_the_run_incomplete(machines, run, cleanup, dataset):
    machines(*(cleanup(ScriptedServer(Http(401))) for _ in range(2)))
    done = run(dataset, ray="auto")
    assert (done.code, {row["status"] for row in done.lines}) == (3, {"model_error"})


def test_one_judge_scores_a_whole_run(machines, run, cleanup, tmp_path, caplog):
    servers = [
        cleanup(ScriptedServer(competent(lambda c: "Score: 1" if c.template == "judge" else "a cup"))) for _ in "ab"
    ]
    servers[1].models = ["another"]
    machines(*servers)
    rows = [{"question": "What is it?", "answer": "a mug"}] * 4
    done = run(write_rows(tmp_path, rows), {"judge": {"model": "auto"}}, ray="auto")
    assert (done.code, [row["score"] for row in done.rows.values()]) == (0, [1] * 4)
    assert sorted(any(call.template == "judge" for call in server.calls) for server in servers) == [False, True]
    assert "Set judge.model" in caplog.text


def test_a_finished_run_is_checked_and_scored_again_without_loading_the_agents(
    machines, run, server, tmp_path, monkeypatch
):
    server.script = competent(lambda call: "Score: 1" if call.template == "judge" else "a cup")
    rows = [{"question": "What is it?", "answer": "a cup"}]
    run(write_rows(tmp_path, rows))
    monkeypatch.delattr(startup, "load")
    machines(server)
    done = run(write_rows(tmp_path, [rows[0] | {"answer": "a mug"}]), ray="auto")
    assert (done.code, done.rows["q0"]["score"], done.rows["q0"]["scorer"]) == (0, 1, "judge:scripted")
    machines(server)
    with pytest.raises(InputError, match="cannot be resumed"):
        run(write_rows(tmp_path, rows), {"model": "another"}, ray="auto")
