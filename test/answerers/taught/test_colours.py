import numpy as np
import pytest

from insightsee_ros.answerers.taught.classifier.colours import usual_shares, vivid_shares


def lamp(colour, side=20):
    pixels = np.full((100, 100, 3), 90, np.uint8)
    pixels[:side, :side] = colour
    return pixels


def new_share(picture, taught):
    return float((vivid_shares([picture]) - usual_shares([taught])).clip(min=0).sum())


@pytest.mark.parametrize("colour", [(255, 170, 0), (0, 60, 255), (0, 220, 0)], ids=["amber", "blue", "green"])
def test_another_colour_is_new(colour):
    assert new_share(lamp(colour), taught=lamp((230, 10, 10))) == pytest.approx(0.04)


@pytest.mark.parametrize(
    "picture",
    [lamp((255, 0, 0)), lamp((230, 10, 40)), lamp((230, 60, 10)), lamp((230, 10, 10), side=27), lamp((90, 90, 130))],
    ids=["brighter", "towards purple", "towards orange", "nearer", "only a faint tint"],
)
def test_the_same_colour_in_another_light_is_not_new(picture):
    assert new_share(picture, taught=lamp((100, 60, 60))) == 0
