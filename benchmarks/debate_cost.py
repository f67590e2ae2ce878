"""What a debate costs beside one call, on the embedded model. Every question meets a newly started server."""

import argparse
import logging
import statistics

import cv2
from common import report

from insightsee_ros import Engine, Frame, Question, Settings
from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.cli.demo import sample_picture

# Photographs from scikit-image. These are not the questions that the prompts were written against.
CASES = [
    ("coffee.png", "Is there a napkin on the table?", ()),
    ("coffee.png", "What is the table made of?", ()),
    ("astronaut.png", "What stands behind her, on the right?", ("a lamp", "a model spacecraft", "a plant", "a door")),
    ("astronaut.png", "How many flags are there?", ()),
    ("camera.png", "Is the man wearing gloves?", ()),
    ("chelsea.png", "Is the cat asleep?", ()),
    ("motorcycle_left.png", "Where was this taken?", ("a garage", "a street", "a kitchen", "a forest")),
    ("motorcycle_left.png", "What is behind the front wheel?", ()),
    ("rocket.jpg", "How many towers are there?", ()),
]


class Calls(logging.Handler):
    """The server's token counts for each call."""

    def __init__(self):
        super().__init__()
        self.counts = []
        logger = logging.getLogger("insightsee_ros.models.model")
        logger.addHandler(self)
        logger.setLevel(logging.DEBUG)

    def emit(self, record):
        self.counts.append(record.token_count)

    def encodes(self):
        """No picture takes fewer than 64 tokens, and the text before it takes fewer."""
        return sum(count.cached < 64 for count in self.counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smolvlm-500m")
    model, calls = parser.parse_args().model, Calls()
    seconds, encodes = {"direct": [], "debate": []}, []
    for file, text, choices in CASES:
        frame = Frame(cv2.resize(read_picture(sample_picture().with_name(file)).pixels, (640, 480)))
        for strategy, times in seconds.items():
            with Engine(Settings(model=model, strategy=strategy, timeout=600)) as engine:
                engine.load().result()
                calls.counts.clear()
                decision = engine.ask(Question(text, choices, image=frame))
            assert decision.status in ("answered", "unsure"), decision.message
            times.append(decision.usage.seconds)
            print(f"{strategy} {times[-1]:5.1f} s {decision.usage.calls:2} calls  {text} {decision.answer}", flush=True)
        encodes.append(calls.encodes())

    direct, debate = (statistics.median(times) for times in seconds.values())
    report("Image encodes for one debate, at most", max(encodes), 1)
    report("Median debate against direct", f"{debate / direct:.2f}x ({debate:.1f} s, {direct:.1f} s)", "2.5x")


if __name__ == "__main__":
    main()
