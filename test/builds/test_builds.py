import os
import re
import runpy
import shutil
import subprocess
import sys
import venv
import zipfile
from xml.etree import ElementTree

import pytest

from support.processes import ROOT


def run_python(code, *arguments, **options):
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True, **options)


def test_the_package_and_the_command_line_import_nothing_heavy():
    loaded = run_python("import sys, insightsee_ros.cli.main; print(*sys.modules)").split()
    assert not {"pydantic", "openai", "cv2", "numpy", "rclpy"} & set(loaded)


def test_the_helpers_of_colcon_test_need_none_of_our_libraries():
    code = "import sys, support.pictures, support.server; print(*sys.modules)"
    assert not {"jinja2", "pydantic", "openai", "cv2"} & set(run_python(code, cwd=ROOT / "test").split())


def test_every_public_name_exists():
    assert run_python("from insightsee_ros import *; print(Engine.__name__)") == "Engine\n"


def test_the_pure_python_wheel_answers_without_ros(tmp_path, server, picture_file):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "build", "install", "log"))
    build = "from setuptools import build_meta as b; print(b.build_sdist('.'))"
    pure = os.environ | {"INSIGHTSEE_PURE_PYTHON": "1"}
    sdist = run_python(build, cwd=source, env=pure).split()[-1]
    shutil.unpack_archive(source / sdist, tmp_path)
    unpacked = tmp_path / sdist.removesuffix(".tar.gz")
    wheel = run_python(build.replace("sdist", "wheel"), cwd=unpacked, env=pure).split()[-1]
    assert wheel.endswith("py3-none-any.whl")
    with zipfile.ZipFile(unpacked / wheel) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".so") or "/msg/" in name]
        page = (ROOT / "insightsee_ros" / "review" / "page").iterdir()
        assert {file.relative_to(ROOT).as_posix() for file in page} <= set(archive.namelist())
        archive.extractall(site)

    ask = "import sys; sys.modules['rclpy'] = None; import insightsee_ros.cli.main as m; print(m.__file__); m.main()"
    flags = ["--config", "vllm", "--base-url", server.url]
    shown = run_python(ask, "ask", picture_file, "Is it open?", *flags, cwd=site)
    assert shown.startswith(str(site))
    assert "answer      yes" in shown


@pytest.mark.parametrize(("made", "cure"), [(False, "there is no venv"), (True, "run scripts/install_deps again")])
def test_a_program_without_its_libraries_names_the_cure(tmp_path, made, cure):
    program, libraries = tmp_path / "lib" / "insightsee_ros" / "perception_node", tmp_path / "libraries"
    program.parent.mkdir(parents=True)
    shutil.copy(ROOT / "scripts" / "run_in_venv", program)
    venv.create(tmp_path / "bare")
    if made:
        venv.create(libraries)
    command = [tmp_path / "bare" / "bin" / "python", program]
    done = subprocess.run(command, env={"INSIGHTSEE_VENV": str(libraries)}, capture_output=True, text=True)
    assert (done.returncode, cure in done.stderr) == (2, True)


def test_the_documented_parameters_are_the_real_ones():
    table = subprocess.check_output([sys.executable, ROOT / "scripts" / "parameter_table"], text=True)
    assert table in (ROOT / "docs/reference/parameters.md").read_text()


def test_every_link_between_the_docs_leads_to_a_page_and_a_heading():
    for page in [ROOT / "README.md", ROOT / "examples" / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page}: {path}"
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                f"{page}: {anchor}"
            )


@pytest.mark.parametrize(
    ("numpy", "part", "pins"),
    [
        ("1.21.5", "ocr", ["numpy==1.21.6", "pyarrow<26"]),
        ("1.21.5", "vision", ["numpy==1.21.6", "pyarrow<26"]),
        ("1.21.5", "tables", ["numpy==1.21.5", "pyarrow<26"]),
        ("1.26.4", "ocr", ["numpy==1.26.4", "pyarrow<26"]),
        ("2.3.0", "ocr", ["numpy==2.3.0"]),
    ],
)
def test_install_deps_asks_for_versions_that_work_with_the_robots_numpy(monkeypatch, numpy, part, pins):
    monkeypatch.setattr("importlib.metadata.version", lambda name: numpy)
    parts = {"embedded": False, "vision": False, "ocr": False, "tables": True} | {part: True}
    wanted = runpy.run_path(ROOT / "scripts" / "install_deps")["requirements"](**parts)
    assert [line for line in wanted if line.startswith(("numpy==", "pyarrow<"))] == pins


@pytest.mark.parametrize(("flags", "has_ocr"), [([], True), (["--ocr"], True), (["--no-ocr"], False)])
def test_a_robot_gets_the_agents_tools_unless_it_declines(monkeypatch, tmp_path, flags, has_ocr):
    commands = []
    monkeypatch.setenv("INSIGHTSEE_VENV", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["install_deps", *flags])
    monkeypatch.setattr(subprocess, "call", commands.append)
    runpy.run_path(ROOT / "scripts" / "install_deps")["main"]()
    installed = {re.split("[<>=]", str(word))[0] for word in commands[-1]}
    assert ("rapidocr" in installed, {"onnxruntime", "tokenizers"} <= installed) == (has_ocr, True)


@pytest.mark.parametrize("file", sorted(ROOT.glob("[le]*/*.launch.xml")), ids=lambda file: file.name)
def test_a_launch_file_has_only_attributes_that_humble_knows(file):
    launch = ElementTree.parse(file)
    processes = [*launch.iter("node"), *launch.iter("executable")]
    known = {"pkg", "exec", "cmd", "name", "namespace", "output", "ros_args", "if", "unless"}
    assert {attribute for process in processes for attribute in process.attrib} <= known
    if file.name in ("evaluate.launch.xml", "replay.launch.xml"):
        assert launch.find("include").get("file") == "$(dirname)/shutdown_on_exit.py"
        assert [process.find("env").get("name") for process in processes] == ["INSIGHTSEE_ENDS_LAUNCH"] * 2
