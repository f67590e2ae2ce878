"""The model of a fault run, as a process that can be killed: SEED PORT."""

import itertools
import re
import socket
import sys
from collections import defaultdict

from support.fault_cases import Case
from support.server import DRIP, HANG, RESET, Http, Say, ScriptedServer

_FAULTY = {
    "429": Http(429, {"error": {"message": "Too many requests."}}),
    "500": Http(500, {"error": {"message": "no"}}),
    "hang": HANG,
    "drip": DRIP,
    "reset": RESET,
    "html": Http(200, "<html><body>Answer: no</body></html>", {"Content-Type": "text/html"}),
    "nonsense": "wug wug blicket the of the of the",
}


class FaultyServer(ScriptedServer):
    def __init__(self, seed, port):
        self._seed, self._port, self._counts = seed, port, defaultdict(itertools.count)
        super().__init__(self._reply)

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self.server_address = ("127.0.0.1", self._port)
        super().server_bind()

    def _reply(self, call):
        self.calls.clear()
        if not (crate := re.search(r"crate (\d+)", call.text)):
            return "yes"
        case = Case.of(self._seed, int(crate[1]))
        since = next(self._counts[case.number]) - case.first_faulty_call
        if case.fault and (since == 0 or (since > 0 and case.lasting)):
            return _FAULTY[case.fault]
        if call.speaker == "describer":
            return Say("Global: A store.\nDetail: A crate on a shelf.", delay=case.delay)
        return Say(f"Reason: It is in plain view.\nAnswer: {case.truth}", delay=case.delay)


if __name__ == "__main__":
    FaultyServer(*map(int, sys.argv[1:]))
    print("ready", flush=True)
    sys.stdin.read()
