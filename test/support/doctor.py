"""For the tests of `insightsee doctor`."""

import re


def seeing(call):
    """A script that names the colour in the middle of the picture."""
    height, width, _ = call.pixels.shape
    return ("Red.", "Green.", "Blue.")[call.pixels[height // 2, width // 2].argmax()]


def findings(output):
    """Each check's grade and message, from an output whose lines were not wrapped."""
    rows = re.findall(r"^(ok|warning|failed|skipped) +(.+?): (.*?) *$", output, re.MULTILINE)
    return {check: f"{grade} {message}" for grade, check, message in rows}
