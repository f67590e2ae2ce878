"""Reading the labels of one question, as `insightsee teach` does."""

from insightsee_ros.teaching.questions import open_questions, the_only
from insightsee_ros.teaching.reading import labels_of


def read_labels(paths, settings, *, normal="", **where):
    with open_questions(paths, settings, normal=normal, **where) as questions:
        return labels_of(the_only(questions), settings, normal=normal)
