import numpy as np
import pytest

from talkinghead.render.head.overhang import continued
from talkinghead.render.head.swing import Swing, lags_of


def lags(fps):
    """Of a head that moves by 1 in the first 0.2 s, and then holds still for 2 s."""
    swing = Swing(fps)
    return np.array([swing.lag(np.array([7 + min(5 * n / fps, 1)]))[0] for n in range(round(2.2 * fps) + 1)])


def test_hair_starts_at_rest_then_trails_overshoots_and_settles():
    lag = lags(25)
    assert lag[0] == 0 and lag.argmin() < lag.argmax()
    assert -0.7 < lag.min() < -0.3 and 0.1 < lag.max() < 0.35 and abs(lag[-1]) < 0.001


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_the_frame_rate_does_not_change_the_swing(fps):
    assert np.allclose(lags(fps)[:: fps // 5], lags(25)[::5])


def test_hair_is_at_rest_where_a_loop_joins():
    lag = lags_of(np.sin(np.linspace(0, 2 * np.pi, 30))[:, None], 25)
    assert lag[0] == lag[-1] == 0 and np.abs(lag).max() > 0.2


def test_a_background_that_clings_to_the_edge_is_not_mirrored_into_a_second_outline():
    cut_out = np.full((80, 80, 4), (30, 20, 10, 255), np.uint8)
    cut_out[:, :4, :3] = 200
    assert continued(cut_out, 16, 100)[:, :16, :3].min() > 180
