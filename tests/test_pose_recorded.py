"""Zhao's recorded figures, recomputed with no outside data, and the page that quotes them."""

import numpy as np
import pytest

import facepaper as fp
from facepaper.datasets.measured import FOLDER
from facepaper.experiments.pose import load_poses, recognition_scores
from facepaper.experiments.pose_errors import figure_4
from facepaper.experiments.pose_sets.photos import within_reach
from facepaper.pose_recognizer import views_of
from facepaper.scores import KEY, headlines, recorded, select


def beside_the_recorded(scores, dataset):
    both = scores.merge(recorded(dataset), "left", [*KEY, "detail"], suffixes=("", " then"))
    assert len(both) == len(scores) > 0
    return both["measured"], both["measured then"]


def test_the_shipped_jets_give_the_recorded_table_1():
    """Another BLAS may flip one borderline photo, which is 0.15 points."""
    scores = recognition_scores(load_poses("pointing04"))
    assert set(headlines(scores)["method"]) == {"CASPCM", "ASPCM", "Improved"}
    np.testing.assert_allclose(*beside_the_recorded(select(scores, part="range"), "pointing04"), atol=0.16)
    assert (FOLDER / "pointing04.npz").stat().st_size < 3e6


def test_the_shipped_jets_are_those_of_the_photographs(shared_data):
    photos, shipped = within_reach(fp.load_faces(shared_data / "pointing04")), fp.load_faces("pointing04")
    assert shipped.labels.equals(photos.labels) and shipped.notes == photos.notes
    np.testing.assert_array_equal(shipped.poses, photos.poses)
    np.testing.assert_allclose(shipped.landmarks, photos.landmarks, atol=0.008)
    np.testing.assert_allclose(views_of(shipped).jets, views_of(photos).jets, rtol=1e-3, atol=1e-6)


def test_the_first_heads_have_their_recorded_errors():
    scores = select(figure_4(load_poses(heads=2), (8,)), part="person")
    now, then = beside_the_recorded(scores, "rendered-heads")
    assert now.tolist() == pytest.approx(then.tolist(), rel=0.01)
