"""`insightsee live` in Chromium, in front of the real node."""

import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from insightsee_ros import load_settings
from insightsee_ros.action import Watch
from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.msg import Decision
from support.clients import Live
from support.memory import place
from support.processes import until
from support.review import ReviewPage, browser_fixture
from support.ros import NodeProcess, image_message, result
from support.server import HANG, by_speaker
from support.stations import bare, pump, seen

LAPTOP, TABLET, TABLET_ON_ITS_SIDE = (1280, 720), (768, 1024), (1024, 768)
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


browser = pytest.fixture(browser_fixture, scope="module", name="browser")


@pytest.fixture
def open_page(browser, cleanup, name, tmp_path):
    """No page may raise an error, or ask any other server."""
    live, pages = cleanup(Live(name, cwd=tmp_path)), []

    def open_it(size=LAPTOP, **options):
        viewport = dict(zip(("width", "height"), size, strict=True))
        pages.append(page := ReviewPage(browser, live.address, viewport=viewport, **options))
        page.live = live
        return page

    yield open_it
    for page in pages:
        page.context.close()
        assert not page.errors
        assert {urlsplit(url).netloc for url in page.requests} - {""} == {urlsplit(live.address).netloc}


def shows(page, selector, text):
    expect(page.tab.locator(selector)).to_contain_text(text)


def submit(page, text, mode="ask", **fields):
    page.tab.get_by_label("What to do").select_option(mode)
    for field, value in ({"text": text} | fields).items():
        page.tab.locator(f'#asking [name="{field}"]').fill(value)
    page.tab.locator("#asking button").click()


@pytest.mark.parametrize("size", [LAPTOP, TABLET, TABLET_ON_ITS_SIDE])
def test_the_robots_question_is_shown_turn_by_turn_as_text(start, robot, server, open_page, size):
    may_decide = threading.Event()
    said = by_speaker(reasoner_a=f"{MARKUP}\nAnswer: yes", reasoner_b=f"{'gap' * 200}\nAnswer: yes", decider="yes")
    server.script = lambda call: (call.speaker != "decider" or may_decide.wait(120)) and said(call)
    start(strategy="debate", debate_tools=[""], timeout=600.0)
    robot.stream()
    reply = robot.call(question := f"Is {MARKUP} open?")
    until(lambda: robot.turns)
    page = open_page(size, has_touch=size != LAPTOP)  # in the middle of the debate

    shows(page, "#turns .reasoner_a", MARKUP)
    shows(page, "#asked-as", "In flight")
    expect(page.tab.locator("#judged img")).to_be_visible()
    assert page.text("#question") == question
    assert not page.tab.locator("#decision").is_visible()
    assert not page.tab.get_by_role("button", name="Cancel").count()  # the question is the robot's
    may_decide.set()
    shows(page, "#decision b", result(reply).decision.answer)
    shows(page, "#recent", question)
    shows(page, "#freshness", "live")
    shows(page, "#health", "camera default")
    assert (page.tab.title(), page.tab.locator("#turns b, #turns img, #recent img").count()) == ("InsightSee live", 0)
    for part in page.tab.locator("#asking button, #camera img, #judged img, #question, #decision, #lists .card").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_the_operator_asks_and_cancels(start, robot, server, open_page):
    server.script = "B"
    start(timeout=600.0)
    robot.stream()
    page = open_page()
    submit(page, "Which is lit?", choices="red, green")
    shows(page, "#decision b", "green")
    submit(page, "Which\x07 is lit?")  # this one does not reach the node
    shows(page, "#decision", "has a control character")
    submit(page, "Which is lit?", choices="red")
    shows(page, "#decision", "Give 2 to 26")
    shows(page, "#decision", "No answer: bad request")

    server.script, before = HANG, len(server.calls)
    submit(page, "Is it open?", choices="")
    until(lambda: len(server.calls) > before)
    page.tab.reload()
    page.click("Cancel")
    shows(page, "#decision b", "canceled")
    assert server.calls[-1].hung_up.wait(30)

    page.tab.locator("#recent button").last.click()
    shows(page, "#decision b", "green")
    page.click("Follow the node")
    shows(page, "#question", "Is it open?")


def test_a_request_id_that_is_used_again_mixes_nothing_up(start, robot, server, open_page):
    may_answer = threading.Event()
    server.script = lambda call: "yes" if "quick" in call.text else may_answer.wait(120) and "no"
    start(timeout=600.0)
    robot.stream()
    page = open_page()
    robot.call("Is it slow?", request_id="same")
    page.click("Is it slow?")
    until(lambda: server.calls)
    robot.ask("Is it quick?", request_id="same", settle=0.0)
    shows(page, "#recent", "Is it quick?")
    may_answer.set()
    shows(page, "#decision b", "no")
    assert page.text("#question") == "Is it slow?"
    page.tab.reload()
    page.click("Is it slow?")
    shows(page, "#judged", "has replaced its pictures")


def test_a_decision_is_shown_although_the_next_question_is_waiting(start, robot, server, open_page):
    may_answer = threading.Event()
    server.script = lambda call: HANG if "second" in call.text else may_answer.wait(120) and "no"
    start(timeout=600.0)
    robot.stream()
    page = open_page()
    for question in ("Is it the first?", "Is it the second?"):
        robot.call(question)
        shows(page, "#recent", question)
    page.tab.evaluate("""() => {
        const decision = document.getElementById("decision");
        new MutationObserver(() => (window.seen ||= decision.textContent)).observe(decision, { childList: true });
    }""")
    may_answer.set()
    shows(page, "#question", "Is it the second?")
    assert page.tab.evaluate("window.seen").startswith("no")


def test_boxes_lie_on_the_judged_picture_and_sightings_have_theirs(start_with_networks, robot, open_page, tmp_path):
    start_with_networks(memory=str(tmp_path / "memory"), rotation=90)
    robot.stream(image_message(place(1, 40)))
    page = open_page()
    submit(page, "block", "locate")
    shows(page, "#decision b", "1 found")
    shows(page, "#turns", "score 0.60")
    shows(page, "#judged .suggested", "block")
    box, picture = (page.tab.locator(f"#judged {part}").bounding_box() for part in (".suggested", "img"))
    shares = [(box[at] - picture[at]) / picture[side] for at, side in (("x", "width"), ("y", "height"))]
    assert [*shares, box["width"] / picture["width"]] == pytest.approx([0.1, 0.1, 0.3], abs=0.02)
    live = page.tab.locator("#camera img").bounding_box()
    assert picture["height"] > picture["width"]
    assert live["height"] > live["width"]

    submit(page, "block", "recall")
    shows(page, "#decision b", "seen 1 time")
    shows(page, "#judged figcaption", "Sighting 1")


def test_watches_are_listed_and_their_looks_do_not_fill_the_recent_decisions(start, robot, server, open_page):
    server.script = "no"
    start(watch_names=["door"], **{"watches.door.question": "Is the door open?"})
    robot.stream()
    until(robot.watch.server_is_ready)
    goal = result(robot.watch.send_goal_async(Watch.Goal(question="Is it raining?", until="yes")))
    page = open_page()
    expect(page.tab.locator("#watches .tag")).to_have_text(["no", "no"])
    shows(page, "#watches", "Is it raining? Until: yes.")
    shows(page, "#asked-as", "a watch's look")
    shows(page, "#recent", "None yet")
    goal.cancel_goal_async()
    expect(page.tab.locator("#watches .row")).to_have_count(1)


def test_a_stale_picture_and_a_lost_node_are_plain_and_pass(start, robot, server, open_page):
    node, stop = start(timeout=600.0), robot.stream()
    page = open_page()
    shows(page, "#freshness", "live")
    stop()
    shows(page, "#camera-problem", "newest frame is")
    assert page.text("#freshness") == "stale"
    robot.stream()
    shows(page, "#freshness", "live")

    server.script = HANG
    robot.call("Is it interrupted?")
    page.click("Is it interrupted?")
    node.process.kill()
    server.script = "yes"
    shows(page, "#lost", "does not answer")
    assert page.text("#freshness") == "stale"
    start(camera_names=["mast"])
    expect(page.tab.locator("#lost")).to_be_hidden()
    shows(page, "#decision", "Its result is not known")
    shows(page, "#cameras", "mast")
    shows(page, "#freshness", "live")
    submit(page, "Is it open?")
    shows(page, "#decision b", "yes")

    assert page.live.stop() == 0
    shows(page, "#lost", "The server does not answer")


@pytest.mark.parametrize(("size", "rotation"), [(LAPTOP, 0), (TABLET, 90)])
def test_a_station_from_the_page_works_in_a_node(robot, server, cleanup, open_page, tmp_path, size, rotation):
    camera = {"camera_names": ["mast"], "cameras.mast.rotation": rotation, "base_url": server.url}
    first = cleanup(NodeProcess.with_parameters(robot.namespace, **camera))
    robot.stream(image := image_message(seen(bare())), "mast/image")
    page = open_page(size, permissions=["clipboard-read"])
    shows(page, "#freshness", "live")
    page.click("Stations")
    page.tab.get_by_label("The station's name").fill("pump")
    page.click("Save this frame")
    shows(page, "#station-problem", "Take one from")
    assert not (tmp_path / "stations").exists()

    before = page.tab.locator("#camera-stage img").get_attribute("src")
    image.data = image_message(pixels := seen(pump())).data
    until(lambda: page.tab.locator("#camera-stage img").get_attribute("src") != before)
    page.click("Save this frame")
    page.tab.get_by_label("The question", exact=True).fill('Is "No. 1": on? #2')
    page.tab.get_by_label("Choices, if any").fill("on, off, 010")
    page.drag((0.25, 0.5), (0.5, 0.75), picture="#station-stage img")
    shows(page, "#yaml", "rois")
    page.click("Copy the YAML")
    (config := tmp_path / "robot.yaml").write_text(page.tab.evaluate("navigator.clipboard.readText()"))
    page.tab.reload()
    page.click("Stations")
    page.tab.get_by_label("The station's name").fill("pump")
    page.click("Open the one")
    shows(page, "#station-path", "pump.png")
    with config.open("a") as file:
        file.write('\n    camera_names: ["mast"]\n')

    named, (height, width, _) = load_settings(config).questions["pump"], pixels.shape
    assert (named.question, named.choices, named.cameras) == ('Is "No. 1": on? #2', ("on", "off", "010"), ("mast",))
    left = 0.5 if rotation else 0.25
    assert named.rois == pytest.approx((left * width, 0.5 * height, 0.25 * width, 0.25 * height), abs=3)
    assert (read_picture(named.station).pixels == pixels).all()
    first.__exit__()
    until(lambda: not robot.service.service_is_ready())
    server.script, flags = "A", ("-p", f"base_url:={server.url}", "-p", "strategy:=direct")
    cleanup(NodeProcess("-r", f"__ns:={robot.namespace}", "--params-file", str(config), *flags))
    robot.connect()
    decision = robot.ask("pump")
    assert (decision.status, decision.answer) == (Decision.STATUS_ANSWERED, "on")
