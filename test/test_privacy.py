"""With the models in the cache, nothing looks up a name or contacts another machine.

The programs run in a network namespace that has only loopback, and strace records every address that they use.
"""

import ipaddress
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from huggingface_hub.constants import HF_HOME

from support.processes import ROOT, insightsee

_ISOLATE = (
    "ip link set lo up && "
    "mount --bind resolv.conf /etc/resolv.conf && mount --bind nsswitch.conf /etc/nsswitch.conf && "
    'exec strace -f --seccomp-bpf -qq -s 100 -e trace=connect,sendto,sendmsg,sendmmsg -e signal=none -o trace "$@"'
)
_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"}]*"([^"]+)"')
_UNLIKE_A_ROBOT = re.compile(r"^(ORT_|CI$|GITHUB_|GITLAB_|XDG_|HF_HUB_OFFLINE)|TELEMETRY|DO_NOT_TRACK|(?i:proxy)")


@pytest.fixture
def isolated(tmp_path):
    """Runs Python, and gives its output, each look-up or outside address, and the files that telemetry stored."""
    env = {name: value for name, value in os.environ.items() if not _UNLIKE_A_ROBOT.search(name)}
    env |= {"HOME": str(tmp_path), "HF_HOME": HF_HOME, "PYTHONPATH": f"{ROOT}:{ROOT / 'test'}"}
    env["PATH"] += ":/usr/sbin"
    if missing := [tool for tool in ("unshare", "mount", "ip", "strace") if not shutil.which(tool, path=env["PATH"])]:
        pytest.skip(f"{missing[0]} is not installed; the packages are util-linux, mount, iproute2 and strace")
    unshare = ["unshare", "--map-root-user", "--net", "--mount"]
    if subprocess.run([*unshare, "ip", "link", "set", "lo", "up"], env=env, check=False).returncode:
        pytest.skip("this machine allows no private network namespace")
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    (tmp_path / "nsswitch.conf").write_text("hosts: files dns\n")

    def run(*arguments):
        command = [*unshare, "sh", "-c", _ISOLATE, "sh", sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        calls = (tmp_path / "trace").read_text().splitlines()
        leaks = [call for call in calls if any(_leaves(*address) for address in _ADDRESS.findall(call))]
        return done.stderr, leaks, list(tmp_path.rglob("Microsoft"))

    return run


def _leaves(port, host):
    address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    return port == "53" or not (address.is_loopback or address.is_unspecified)


def test_a_look_up_is_noticed(isolated):
    program = "import contextlib, socket\nwith contextlib.suppress(OSError): socket.gethostbyname('robot.invalid')"
    _, leaks, _ = isolated("-c", program)
    assert leaks


@pytest.mark.downloads
@pytest.mark.timeout(1200)
@pytest.mark.skipif(not find_spec("rclpy"), reason="the nodes need rclpy")
def test_no_command_and_no_node_looks_up_a_name_or_contacts_another_machine(isolated):
    for model in ("smolvlm-256m", "owlvit-base", "dinov2-small", "siglip2-base"):
        assert insightsee("pull", model).returncode == 0
    _, leaks, stored = isolated("-m", "support.every_program")
    assert (leaks, stored) == ([], [])


def test_a_program_that_imports_onnx_runtime_after_us_stores_no_device_id(isolated):
    assert isolated("-c", "import insightsee_ros, onnxruntime") == ("", [], [])


def test_a_program_that_imported_onnx_runtime_first_has_its_events_stopped_and_is_told_the_cure(isolated):
    spy = "onnxruntime.disable_telemetry_events = lambda: print('events stopped', file=sys.stderr)"
    log, _, _ = isolated("-c", f"import sys, onnxruntime; {spy}; import insightsee_ros")
    assert "events stopped" in log
    assert "export ORT_DISABLE_TELEMETRY=1" in log
