"""Which template a prompt came from, and who is speaking.

The telling words are taken from the templates as they are today, so rewording a prompt breaks no script.
"""

import re
from functools import cache
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

from insightsee_ros.agents.templates import Templates
from insightsee_ros.evaluation import templates as evaluation_templates

_VALUE = "\0"
_STANCE = SimpleNamespace(answer=_VALUE, reason=_VALUE)
_VALUES = dict.fromkeys(("question", "description", "reason", "proposed", "reference", "answer", "grade"), _VALUE)
_VALUES["thing"] = _VALUE
_REASONERS = ("reasoner_a", "reasoner_b")


class Origin(NamedTuple):
    template: str
    speaker: str


_OF_AGENTS = [
    *(Origin(template, "describer") for template in ("describe", "describe_global", "describe_detail")),
    *(Origin(template, role) for template in ("propose", "challenge") for role in _REASONERS),
    Origin("decide", "decider"),
    Origin("stance", "stance"),
    Origin("referee", "referee"),
    *(Origin(template, "answer") for template in ("test", "presence", "meaning")),
]
_PLAIN_QUESTION = Origin("answer", "answer")


def identify(prompt, folder=""):
    """`folder` holds templates that replace the built-in ones."""
    otherwise = Origin("stance", "stance") if "\nDetail: " in prompt else _PLAIN_QUESTION  # it may add no words
    return next((origin for words, origin in _telling_words(folder) if words in prompt), otherwise)


def is_second_try(prompt):
    return prompt.endswith(Templates().render("bare"))


def value_in(prompt, template, name):
    """The value that a template's variable had in this prompt, or None if the prompt is of another template."""
    if identify(prompt).template != template:
        return None
    [line] = (line for line in Templates().render(template, **{name: _VALUE}).splitlines() if _VALUE in line)
    return re.search("(.*)".join(map(re.escape, line.split(_VALUE))), prompt)[1]


@cache
def _telling_words(folder):
    """For each way in which a template can be rendered, the longest literal text that no other template has."""
    renderings = list(_renderings(Templates(folder)))
    telling = {}
    for origin, text in renderings:
        others = "\n".join(other for other_origin, other in renderings if other_origin != origin)
        if own := [part for part in re.split(f"[{_VALUE}\n]", text) if part not in others]:
            telling[max(own, key=len)] = origin
    return list(telling.items())


def _renderings(templates):
    values = _VALUES | dict.fromkeys(("own", "rival", "first", "second"), _STANCE)
    for origin in [*_OF_AGENTS, _PLAIN_QUESTION]:
        for together, kind in product((True, False), ("", "yes_no")):
            form = {"together": together, "kind": kind, "candidates": ["yes", "no"]}
            yield origin, templates.render(origin.template, **values, **form, role=origin.speaker)
    for template, speaker in (("judge", "judge"), ("standby", "standby"), ("referee", "judge")):
        text = evaluation_templates.render(template, **_VALUES, first=_VALUE, second=_VALUE)
        yield (
            Origin(f"evaluation {template}" if template == "referee" else template, speaker),
            text.replace("\\u0000", _VALUE),
        )
