import json

from insightsee_ros.action import Watch
from insightsee_ros.msg import Decision
from support.processes import until
from support.ros import NodeProcess, image_message, result
from support.stations import LAMP, MOVED, clutter, pump, saved, seen


def test_the_service_the_actions_and_an_evaluation_align_alike(start, robot, server, tmp_path, cleanup):
    server.script = lambda call: "B" if call.pixels[3 * len(call.pixels) // 4, 16, 1] > 200 else "A"
    fields = {"question": "Which light is on?", "choices": ["red", "green"], "rois": list(LAMP)}
    fields["station"] = saved(tmp_path / "pump.png", seen(pump()))
    start(question_names=["lamp"], **{f"questions.lamp.{name}": value for name, value in fields.items()})
    frames = {"away": seen(clutter(1)), "here": seen(pump("green"), MOVED)}
    stop, looks = robot.stream(image := image_message(frames["away"]), reliable=False), []
    until(robot.watch.server_is_ready)
    watch = Watch.Goal(question="lamp", until="green", period=0.1)
    goal = result(robot.watch.send_goal_async(watch, lambda news: looks.append(news.feedback.decision)))
    until(lambda: any("not at the station" in look.message for look in looks))
    assert (robot.ask("lamp").status, server.calls) == (Decision.STATUS_UNSURE, [])

    image.data = image_message(frames["here"]).data
    decisions = [result(goal.get_result_async()).result.decision, robot.ask("lamp")]
    decisions.append(result(robot.send_goal("lamp").get_result_async()).result.decision)
    [(answer, x)] = {(decision.answer, decision.views[0].roi.x_offset) for decision in decisions}
    assert (answer, abs(x - 431) <= 2) == ("green", True)

    stop()
    (tmp_path / "pump.png").unlink()  # only the perception node needs it, and has read it
    rows = [{"id": name, "image": saved(tmp_path / f"{name}.png", own)} for name, own in frames.items()]
    (tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps(row | {"question": "lamp", "answer": "green"}) for row in rows)
    )
    parameters = {"dataset": str(tmp_path / "a.jsonl"), "out": str(tmp_path / "run"), "reflect": False}
    node = cleanup(NodeProcess.with_parameters(robot.namespace, executable="evaluation_node", **parameters))
    assert node.process.wait(120) == 0, node.log
    away, here = sorted(
        map(json.loads, (tmp_path / "run/results.jsonl").read_text().splitlines()), key=lambda row: row["id"]
    )
    assert (away["status"], here["score"], here["rois"][0]["roi"][0]) == ("unsure", 1, x)
