"""A fault run: clients, node and server in processes of their own. This one is the camera, and causes the outages."""

import json
import socket
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

import psutil
from action_msgs.msg import GoalStatus

from support.fault_cases import Case
from support.fault_client import STATUSES
from support.processes import ROOT, until
from support.ros import NodeProcess

MAX_FRAME_AGE = 0.5
_GOAL_STATES = {"answered": GoalStatus.STATUS_SUCCEEDED, "canceled": GoalStatus.STATUS_CANCELED}


@dataclass
class Report:
    seed: int
    requests: int
    outcomes: list = field(default_factory=list)
    """What fault_client printed, in the order of their ends."""
    published: dict = field(default_factory=lambda: defaultdict(list))
    """By request_id: each status and answer on ~/decisions."""
    outages: list = field(default_factory=list)
    """Those that a request was seen to meet."""
    megabytes: list = field(default_factory=list)
    alive: bool = False
    """The node still answers at the end."""
    log: str = ""

    def cases(self):
        return [(Case.of(self.seed, outcome["number"]), outcome) for outcome in self.outcomes]

    def not_exactly_once(self):
        """The numbers of the requests without one result of their own, the same for the client and on the topic."""
        once = {
            case.number
            for case, seen in self.cases()
            if seen.get("request_id") == str(case.number)
            and self.published[str(case.number)] == [(seen["status"], seen["answer"])]
        }
        return sorted(set(range(self.requests)) - once)

    def untrue(self):
        return [(case.number, lie, seen) for case, seen in self.cases() if (lie := _untruth(case, seen))]


def _untruth(case, seen):
    if seen["status"] == "lost":
        return ""
    if case.as_goal and seen["goal_state"] != _GOAL_STATES.get(seen["status"], GoalStatus.STATUS_ABORTED):
        return "the goal's state contradicts its Decision"
    if seen["status"] == "canceled" and "canceled" not in seen:
        return "nobody canceled it"
    if seen["status"] != "answered":
        return "a failure has an answer" if seen["answer"] else ""
    if case.is_doomed:
        return "the model never answered"
    if seen["sent_ns"] - seen["stamp_ns"] > MAX_FRAME_AGE * 1e9:
        return "its frame was stale"
    return "" if seen["answer"] == case.truth else f"the model said {case.truth}"


class FaultRun:
    def __init__(self, robot, *, requests, clients, outages, seed, image=None):
        """`outages` is how often the camera stops, and how often the server is killed."""
        self._robot, self._clients, self._outages, self._image = robot, clients, outages, image
        self._report, self._held = Report(seed, requests), ExitStack()

    def run(self):
        robot, report = self._robot, self._report
        with self._held:
            reserved = self._held.enter_context(socket.socket())  # nothing else gets the port while the server is dead
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            reserved.bind(("127.0.0.1", 0))
            self._port = reserved.getsockname()[1]
            self._start_server()
            self._start_camera()
            model = {"base_url": f"http://127.0.0.1:{self._port}/v1", "model": "scripted"}
            node = NodeProcess.with_parameters(robot.namespace, **model, max_frame_age=MAX_FRAME_AGE, frame_wait=0.3)
            self._node = psutil.Process(self._held.enter_context(node).process.pid)
            clients = [self._spawn("fault_client", robot.namespace) for _ in range(self._clients)]
            assert all(client.stdout.readline() for client in clients), node.log
            robot.connect()
            until(self._answers)  # the first request loads libraries
            self._load(clients)
            report.alive = node.process.poll() is None and self._recovers()
            report.log = node.log
        for decision in robot.decisions:
            report.published[decision.request_id].append((STATUSES[decision.status], decision.answer))
        return report

    def _load(self, clients):
        numbers = iter(range(self._report.requests))
        with ThreadPoolExecutor(len(clients)) as pool:
            self._working = [pool.submit(self._keep_busy, client, numbers) for client in clients]
            for index in range(2 * self._outages):
                due = (index + 0.5) * self._report.requests / (2 * self._outages + 1)
                self._wait_for(lambda due=due: len(self._report.outcomes) >= due)
                if index % 2:
                    self._outage("killed server", self._kill_server, self._start_server, "model_error")
                else:
                    self._outage("stopped camera", self._stop_camera, self._start_camera, "stale_frame")
        for work in self._working:
            work.result()

    def _keep_busy(self, client, numbers):
        report = self._report
        for number in numbers:
            print(number, file=client.stdin, flush=True)
            report.outcomes.append(json.loads(client.stdout.readline()))
            if self._node.status() == psutil.STATUS_ZOMBIE:
                return
            if (number + 1) % max(1, report.requests // 10) == 0:
                report.megabytes.append(round(self._node.memory_info().rss / 1e6))

    def _outage(self, name, begin, end, symptom):
        """It lasts until a request with no fault of its own has failed of it, however slow the machine."""
        report, before = self._report, len(self._report.outcomes)

        def felt():
            failed = (seen for seen in report.outcomes[before:] if seen["status"] == symptom)
            return any(not Case.of(report.seed, seen["number"]).fault for seen in failed)

        begin()
        self._wait_for(felt)
        report.outages += [name] * felt()
        end()

    def _wait_for(self, condition):
        while not condition() and not all(work.done() for work in self._working):
            time.sleep(0.02)

    def _answers(self):
        return (decision := self._robot.ask(strategy="direct")).answer == "yes" and decision.request_id

    def _recovers(self):
        """The topic keeps its order: once it has this last decision, it has all that it will get."""
        if last := next(filter(None, (self._answers() for _ in range(20))), None):
            until(lambda: any(decision.request_id == last for decision in self._robot.decisions))
        return bool(last)

    def _spawn(self, module, argument):
        command = [sys.executable, "-m", f"support.{module}", str(self._report.seed), str(argument)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return self._held.enter_context(subprocess.Popen(command, cwd=ROOT / "test", **pipes))  # it ends with its input

    def _start_server(self):
        self._server = self._spawn("fault_server", self._port)
        assert self._server.stdout.readline()

    def _kill_server(self):
        self._server.kill()

    def _start_camera(self):
        self._stop_camera = self._robot.stream(self._image)
