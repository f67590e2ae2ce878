"""What each target of the Makefile installs, and what the demo does while the messages are compiled."""

import re
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from insightsee_ros import Failure, Status
from support.processes import ROOT


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Runs a target with programs that only note their arguments. Returns the commands."""
    for name in ("MAKEFLAGS", "PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):  # the tests may be run by `make test LOCK=`
        monkeypatch.delenv(name, raising=False)
    shutil.copytree(ROOT / "requirements", tmp_path / "requirements")
    for name in ("Makefile", "pyproject.toml", "setup.py", "CMakeLists.txt", "package.xml"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name in ("python", "pip", "insightsee", "pytest", "ruff", "mypy", "lint-imports"):
        (programs / name).write_text(f'#!/bin/sh\necho "ran {name} $*" $PIP_CONSTRAINT $PIP_BUILD_CONSTRAINT\n')
        (programs / name).chmod(0o755)

    def run(*words):
        command = ["make", "PYTHON=.venv/bin/python", *words]
        return "\n".join(re.findall("(?m)^ran (.*)", subprocess.check_output(command, cwd=tmp_path, text=True)))

    return run


def files_in(text):
    return set(re.findall(r"requirements/(\w+)\.txt", text)) - {"lock"}


def files_of(*extras):
    lines = (ROOT / "pyproject.toml").read_text().splitlines()
    starts = ("dependencies ", *(f"optional-dependencies.{extra} " for extra in extras))
    return files_in("\n".join(line for line in lines if line.startswith(starts)))


def test_the_demo_installs_only_its_own_extra_and_only_once(make):
    first = make("demo", "CONFIG=my robot.yaml")
    assert files_in(first) == files_of("demo")
    assert {"ocr", "vision"} <= files_in(first)  # the agents' tools
    assert "install_editable --pull --config my robot.yaml" in first
    assert make("demo") == "insightsee demo"


@pytest.mark.parametrize("after_a_demo", [False, True])
@pytest.mark.parametrize(("target", "extras"), [("install", ["teach", "tables", "mcp"]), ("test", ["dev"])])
def test_the_other_targets_add_what_they_need(make, after_a_demo, target, extras):
    if after_a_demo:
        make("demo")
    commands = make(target)
    assert files_in(commands) == files_of("demo", *extras)
    assert ("install_editable" in commands, "--pull" in commands) == (not after_a_demo, False)
    assert make("demo") == "insightsee demo"


@pytest.mark.parametrize("target", ["demo", "install", "test"])
def test_every_install_and_its_build_are_held_to_the_lock_and_nothing_else_is(make, target):
    commands = make(target).splitlines()
    installs = [command for command in commands if command.startswith(("pip install", "python scripts/install"))]
    assert len(installs) >= 2
    assert [command for command in commands if command.endswith(" requirements/lock.txt" * 2)] == installs


def test_the_lock_can_be_left_out(make):
    assert "lock.txt" not in make("test", "LOCK=")


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12", "3.13", "3.14"])
def test_the_lock_has_one_allowed_version_of_each_requirement(python):
    machine = {"python_version": python, "python_full_version": f"{python}.1"}
    machine |= {"sys_platform": "linux", "platform_machine": "x86_64"}

    def applying(lines):
        parsed = [Requirement(line) for line in lines if line and not line.startswith("#")]
        return [one for one in parsed if not one.marker or one.marker.evaluate(machine)]

    files = {file.stem: file.read_text().splitlines() for file in (ROOT / "requirements").glob("*.txt")}
    locked = [(pin.name, str(pin.specifier).removeprefix("==")) for pin in applying(files.pop("lock"))]
    build = re.search(r"(?ms)^requires = \[(.*?)^]", (ROOT / "pyproject.toml").read_text())[1]
    for wanted in applying([*re.findall('"(.*)"', build), *(line for lines in files.values() for line in lines)]):
        fits = [version in wanted.specifier for name, version in locked if name == canonicalize_name(wanted.name)]
        assert fits == [True], f"The lock does not fit {wanted}. Run `make lock`."


@pytest.mark.parametrize(
    ("config", "steps"),
    [("", ["measure", "build", "pull"]), ("ollama", ["build", "pull"]), ("missing.yaml", ["build"])],
)
def test_the_machine_is_timed_before_the_build_and_only_the_build_decides_the_result(monkeypatch, config, steps):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", ["install_editable", "--pull", "--config", config])
    main, done, start = runpy.run_path(ROOT / "scripts" / "install_editable")["main"], [], subprocess.Popen

    async def measure(settings):
        done.append("measure")

    def pull(arguments, standalone_mode):
        done.append("pull")
        raise Failure(Status.MODEL_ERROR, "There is no network.")

    main.__globals__.update(measured_machine=measure, pull=SimpleNamespace(main=pull))
    monkeypatch.setattr(subprocess, "Popen", lambda command: done.append("build") or start(["sh", "-c", "exit 7"]))
    assert (main(), done) == (7, steps)
