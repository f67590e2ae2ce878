"""The MCP server and the live page as users start them, and a node whose networks are scripted."""

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from insightsee_ros.nodes.perception.node import PerceptionNode
from support.processes import INSIGHTSEE


@contextmanager
def node_in_this_process(namespace, **values):
    parameters = [Parameter(name, value=value) for name, value in values.items()]
    node, executor = PerceptionNode(namespace=namespace, parameter_overrides=parameters), SingleThreadedExecutor()
    executor.add_node(node)
    (thread := threading.Thread(target=executor.spin)).start()
    try:
        yield node
    finally:
        executor.shutdown()
        thread.join()
        node.stop()
        node.destroy_node()


class Planner:
    """The SDK's own client, for tests that block."""

    def __init__(self, portal, client):
        self._portal, self._client, self.progress = portal, client, []

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def start(self, tool, **arguments):
        """A future. Canceling it cancels the call."""

        async def note(progress, total, message):
            self.progress.append((progress, message))

        return self._portal.start_task_soon(lambda: self._client.call_tool(tool, arguments, progress_callback=note))

    def call(self, tool, **arguments):
        return self.start(tool, **arguments).result(120)


@contextmanager
def planner(node_name, *flags, **options):
    arguments = [*INSIGHTSEE[1:], "mcp", "--node", node_name, *flags]
    server = StdioServerParameters(command=INSIGHTSEE[0], args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Planner(portal, client)


class Live:
    def __init__(self, node_name, cwd=None):
        command = [*INSIGHTSEE, "live", "--node", node_name, "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd)
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:")

    def call(self, path, content=None, *, query="", **options):
        address = self.address.replace("/?", f"/api/{path}?{query}&")
        request = Request(address, content and json.dumps(content).encode(), **options)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    def stop(self):
        """Press Ctrl-C, and return the exit code."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.process:
            self.process.kill()
