"""From rows that are made up, what is dubbed and on which references."""

import numpy as np

from talkinghead.face.geometry import from_attitude
from talkinghead.face.video.measures import ROW
from talkinghead.face.video.references import Plan
from talkinghead.face.video.track import ABSENT, CLEAR, HIDDEN, PROFILE, moments_of


def rows_of(yaw_deg):
    rows = np.zeros(len(yaw_deg), ROW)
    rows["run"], rows["scale"], rows["blur"], rows["yaw_deg"] = 1, 100, 1, yaw_deg
    rows["rotation"], rows["mouth"] = from_attitude(np.outer(yaw_deg, (0, 1, 0))), (0.12, 0.55, 0.2)
    return rows


def moments(rows, cuts=()):
    return moments_of(rows, np.zeros(len(rows)), np.isin(np.arange(len(rows)), cuts), 25)


def test_a_profile_passes_through_eased_out_and_in():
    made = moments(rows_of(np.repeat([0, 60, 0], 40)))
    assert (made["state"][46:74] == PROFILE).all() and not made["presence"][46:74].any()
    assert (made["presence"][np.r_[:36, 84:120]] == 1).all() and np.abs(np.diff(made["presence"])).max() <= 0.25


def test_at_a_cut_the_new_mouth_is_there_at_once():
    rows = rows_of(np.zeros(60))
    rows["run"] = np.repeat([1, 0, 41], 20)
    made = moments(rows, cuts=(20, 40))
    assert np.array_equal(made["presence"], np.repeat([1, 0, 1], 20)) and (made["state"][20:40] == ABSENT).all()


def test_a_mouth_is_hidden_from_the_last_clear_look_to_the_next():
    rows = rows_of(np.zeros(80))
    rows["covered"] = np.nan
    rows["covered"][[0, 30, 35, 40, 70]] = 0, 0, 0.8, 0, 0
    states = moments(rows)["state"]
    assert (states[31:40] == HIDDEN).all() and (states[np.r_[:28, 43:80]] == CLEAR).all()


def test_each_pose_gets_a_sharp_reference_with_shut_lips_and_they_share_the_teeth():
    rows = rows_of(np.repeat([-15, 15], 150))
    for pause in (20, 60, 220):
        rows["mouth"][pause - 1 : pause + 2, 0] = 0
    rows["blur"][19:22], rows["teeth"][100] = 3, 0.9
    made = moments(rows)
    assert Plan(rows, made, 25).frames == {60: 100, 220: 100}
    assert made["references"][[0, 150, 299]].tolist() == [[0, 0], [0, 1], [1, 1]]
    assert (np.diff(made["fade"][146:154]) > 0).all()
