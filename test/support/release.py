"""What a release promises, and what its users store. For a new release: `python -m support.release` in test/."""

import ast
import dataclasses
import inspect
import json
import re
import xml.etree.ElementTree as ET
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import click
import cv2
import numpy as np

import insightsee_ros
from insightsee_ros import Engine, Frame, Panel, Pose, Question, Settings, Status
from insightsee_ros.agents.templates import VARIABLES, Templates
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.cli.main import main as cli
from insightsee_ros.core import ROLES
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.settings.settings import LIVE
from insightsee_ros.settings.store import SettingsStore
from insightsee_ros.settings.validation import allowed_values
from support import gauges, rooms, stations
from support.classifiers import bay_rows, clear_bay, covered_bay, occupied_bay, write_labels
from support.datasets import encoded, is_red, picture
from support.judge import competent
from support.locating import COFFEE, find_red, write_targets
from support.memory import with_noise
from support.processes import ROOT, insightsee
from support.server import Say, ScriptedServer

RELEASES = ROOT / "test" / "releases"


def promises():
    """A line for each name that could be promised. A later version may add lines, but must keep the documented ones."""
    return [*_messages(), *_parameters(), *_commands(), *_python(), *_leaves(), *_mcp_tools(), *_files()]


def documented(lines, manual):
    """The lines whose Python names the manual shows. All other names are in its tables, or in `--help`."""
    words = set(re.findall(r"\w+", manual))
    names = (re.findall(r"(?<=[ .(])[A-Za-z_]\w*", re.sub(r" (at|needs|=) .*|async ", "", line)) for line in lines)
    return [
        line
        for line, own in zip(lines, names, strict=True)
        if not line.startswith("python") or all({name, name.lower()} & words for name in own)
    ]


def _messages():
    """One line for a whole definition, since even an added field breaks compiled clients and bags."""
    for file in sorted(file for kind in ("msg", "srv", "action") for file in (ROOT / kind).glob(f"*.{kind}")):
        lines = (line.partition("#")[0].strip() for line in file.read_text().splitlines())
        yield f"{file.parent.name} {file.stem}: {'; '.join(filter(None, lines))}"


def _parameters():
    for name, field in Settings.fields().items():
        yield f"parameter {name}"
        if (allowed := allowed_values(field)).startswith("one of") and "." not in name:
            yield from (f"parameter {name} takes {value}" for value in allowed.removeprefix("one of ").split(", "))
    yield from (f"parameter {name} is live" for name in LIVE)
    yield from (f"evaluation parameter {name}" for name in Plan.model_fields)


def _commands():
    for name, command in sorted(cli.commands.items()):
        yield f"insightsee {name} needs {[given.name for given in command.params if given.required]}"
        for place, given in enumerate(p for p in command.params if isinstance(p, click.Argument)):
            yield f"insightsee {name} argument {place}: {given.human_readable_name}"
        for given in (p for p in command.params if isinstance(p, click.Option)):
            form = "" if given.is_flag else " VALUE" + " ..." * given.multiple
            yield from (f"insightsee {name} {flag}{form}" for flag in given.opts + given.secondary_opts)


def _python():
    for name in insightsee_ros.__all__:
        thing = getattr(insightsee_ros, name)
        yield f"python {name}"
        if thing is Status:
            yield from (f"python Status.{status.name} = {status.value}" for status in Status)
        elif thing is Settings or (inspect.isclass(thing) and issubclass(thing, Exception)):
            continue  # its keywords are the parameters
        elif thing is Panel:
            yield from _panel()
        else:
            yield from _signature(name, thing)
            fields = {field.name for field in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
            for member in (m for m in vars(thing) if not m.startswith("_") and m not in fields):
                yield f"python {name}.{member}"
                if callable(method := getattr(thing, member)):
                    yield from _signature(f"{name}.{member}", method)


def _panel():
    """What a user's strategy can reach. Users get a Panel from the engine, so its constructor is not promised."""
    panel = Panel(dict.fromkeys(ROLES, SimpleNamespace(task=Task.of(Question("Is it open?")))))
    members = {"Panel": panel, "Panel.describer": panel.describer, "Panel.decider": panel.decider}
    for name, thing in (members | {"Panel.reasoners[0]": panel.reasoners[0]}).items():
        for member in (m for m in dir(thing) if not m.startswith("_")):
            yield f"python {name}.{member}"
            if callable(method := getattr(thing, member)):
                yield from _signature(f"{name}.{member}", method)


def _leaves():
    """Read from the source, because importing the leaves needs ROS, and the promises hold without it too."""
    module = ast.parse((ROOT / "insightsee_ros" / "nodes" / "behaviours" / "leaves.py").read_text())
    for leaf in (node for node in module.body if isinstance(node, ast.ClassDef)):
        [given] = (node.args for node in leaf.body if getattr(node, "name", "") == "__init__")
        name = f"python nodes.behaviours.{leaf.name}"
        yield from (f"{name}({argument.arg}) at {place}" for place, argument in enumerate(given.args[1:]))
        yield from (f"{name}({argument.arg})" for argument in given.kwonlyargs)


def _mcp_tools():
    """These are read from the source too."""
    module = ast.parse((ROOT / "insightsee_ros" / "nodes" / "mcp" / "tools.py").read_text())
    for tool in (
        node for node in ast.walk(module) if isinstance(node, ast.AsyncFunctionDef) and ast.get_docstring(node)
    ):
        names = [argument.arg for argument in tool.args.args if argument.arg not in ("self", "context")]
        yield f"mcp {tool.name} needs {names[: len(names) - len(tool.args.defaults)]}"
        yield from (f"mcp {tool.name}({name})" for name in names)


def _signature(name, function):
    given = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    needed = [p.name for p in given if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    yield f"python {'async ' * inspect.iscoroutinefunction(function)}{name}() needs {needed}"
    for place, p in enumerate(given):
        yield f"python {name}({p.name})" + f" at {place}" * (p.kind is p.POSITIONAL_OR_KEYWORD)


def _files():
    for file in sorted((ROOT / "launch").glob("*.xml")):
        arguments = {argument.get("name"): argument.get("default") for argument in ET.parse(file).iter("arg")}
        yield f"launch {file.name} needs {[name for name, default in arguments.items() if default is None]}"
        yield from (f"launch {file.name} {name}" for name in arguments)
    yield from (f"config {file.name}" for file in sorted((ROOT / "config").iterdir()))
    yield from (f"prompt {name}" for name in Templates().digests)
    yield from (f"prompt variable {name}" for name in sorted(VARIABLES))


@competent
def script(call):
    """Always yes, but sure only of red."""
    if call.template == "judge":
        return "Score: 0.5"
    if "What is it?" in call.text:
        return "a red wall"
    sure = 0.99 if is_red(call.pixels) else 0.8
    return Say("yes", tokens=[("yes", {"yes": sure, "no": 1 - sure})])


def evaluate(folder, server, *more, out="run"):
    flags = ["--base-url", server.url, "--model", "scripted", "--strategy", "direct", "--concurrency", 1]
    return insightsee("eval", "labels.jsonl", "--out", out, *flags, *more, cwd=folder)


def evaluate_targets(folder, server):
    flags = ["--base-url", server.url, "--model", "qwen3-vl", "--set", "detector=model"]
    return insightsee("eval", "targets.jsonl", "--out", "run-located", *flags, cwd=folder)


def evaluate_taught(folder, out="run-taught"):
    flags = ["--strategy", "taught", "--classifier", "bay.classifier"]
    return insightsee("eval", "bay.jsonl", "--out", out, *flags, cwd=folder)


def store(folder):
    folder.mkdir()
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("msg/*"), *ROOT.glob("srv/*")]
    promised = documented(promises(), "\n".join(page.read_text() for page in pages))
    (folder / "promises.txt").write_text("".join(f"{line}\n" for line in promised))
    rows = [{"image": "red.png", "question": "What is it?", "answer": "a red door"}]
    for colour, answer in (("red", "yes"), ("blue", "no")):
        (folder / f"{colour}.png").write_bytes(encoded(picture(colour == "red")))
        row = {"image": f"{colour}.png", "question": "Is it red?", "answer": answer}
        rows += [row | {"id": f"{colour}{n}", "group": f"{colour}{n}"} for n in range(20)]
    (folder / "labels.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    with ScriptedServer(script) as server:
        evaluate(folder, server).check_returncode()
        insightsee("calibrate", folder / "run", "--out", folder / "fit.json", "--max-error", 0.2).check_returncode()
        recorder = Recorder(str(folder / "records"), max_mb=1)
        with EngineRuntime(SettingsStore(Settings(base_url=server.url, model="scripted"))) as engine:
            engine.observe(recorder.observe)
            engine.ask(Question("Is it red?", image=folder / "red.png", context="It is day.", request_id="first"))
        recorder.close()
        server.script = find_red
        write_targets(folder)
        evaluate_targets(folder, server).check_returncode()
    _store_taught(folder)
    _store_round(folder / "round")
    _store_memory(folder / "memory")
    for made_anew in ("report.html", ".lock"):
        for file in folder.glob(f"**/run*/{made_anew}"):
            file.unlink()


def _store_taught(folder):
    """A classifier from few and small pictures, and a run of it in which one picture is doubted."""

    def small(row):
        return row | {"pixels": cv2.resize(row["pixels"], (96, 72), interpolation=cv2.INTER_AREA)}

    with TemporaryDirectory() as temporary:
        labels = write_labels(Path(temporary, "bay.jsonl"), list(map(small, bay_rows(12))))
        insightsee("teach", labels, "--out", folder / "bay.classifier").check_returncode()
    rows = [(clear_bay(), "yes"), (occupied_bay(), "no"), (covered_bay(), "no")]
    write_labels(folder / "bay.jsonl", [small({"pixels": pixels, "answer": answer}) for pixels, answer in rows])
    evaluate_taught(folder).check_returncode()


def evaluate_round(folder, out):
    return insightsee("eval", "test.jsonl", "--config", "robot.yaml", "--out", out, cwd=folder)


def _store_round(folder):
    """A normal scene at a station and a gauge, with a run in which each gives its different results."""
    floor = {"question": rooms.QUESTION, "strategy": "taught", "station": "station.png"}
    gauge = {"question": gauges.QUESTION, "strategy": "taught", "kind": "number"}
    questions = {"floor": floor, "gauge": gauge}
    settings = {"classifiers": ["taught/"], "question_names": list(questions), "questions": questions}
    (folder / "taught").mkdir(parents=True)
    (folder / "robot.yaml").write_text(json.dumps({"/**": {"ros__parameters": settings}}))
    place, dial = stations.clutter(size=(256, 192)), gauges.Gauge(size=(160, 140), radius=60)
    stations.saved(folder / "station.png", place)

    def at_floor(seed, pixels=place, answer="no"):
        return {"pixels": with_noise(np.roll(pixels, seed % 3, axis=1), seed, 2), "question": "floor", "answer": answer}

    def at_gauge(seed, reading):
        return {"pixels": dial.picture(reading, seed), "question": "gauge", "answer": reading, "tolerance": 0.3}

    taught = {"floor": [*map(at_floor, range(8))], "gauge": [at_gauge(n, n / 2) for n in range(15)]}
    with TemporaryDirectory() as temporary:
        for name, rows in taught.items():
            flags = ["--config", "robot.yaml", "--out", f"taught/{name}.classifier"]
            flags += ["--normal", "no"] * (name == "floor")
            insightsee(
                "teach", write_labels(Path(temporary, f"{name}.jsonl"), rows), *flags, cwd=folder
            ).check_returncode()
    changed = cv2.rectangle(place.copy(), (100, 70), (150, 120), (255, 0, 255), -1)
    rows = [
        at_floor(20),
        at_floor(21, changed, "yes"),
        at_floor(22, stations.clutter(1, (256, 192))),
        at_gauge(23, 4.2),
    ]
    write_labels(folder / "test.jsonl", rows)
    evaluate_round(folder, "run").check_returncode()


def _store_memory(folder):
    """A rocket, and then a cup with the robot's pose, each with its vector from the real network."""
    with Engine(Settings(memory=str(folder), timeout=600)) as engine:
        for name, pose in (("rocket.jpg", None), ("coffee.png", Pose((1.0, 2.0, 0.0)))):
            pixels = cv2.resize(read_picture(COFFEE.with_name(name)).pixels, (240, 160), interpolation=cv2.INTER_AREA)
            engine.remember(Frame(pixels), pose=pose)
        assert engine.recall("cup").answer == "1"
    (folder / "memory.lock").unlink(missing_ok=True)


if __name__ == "__main__":
    store(RELEASES / insightsee_ros.__version__)
