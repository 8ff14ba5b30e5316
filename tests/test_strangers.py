import numpy as np
import pytest
from rendered_folders import everyone, few

import facepaper as fp
from facepaper.datasets.astronaut import astronaut
from facepaper.improved.strangers import NOBODY


def test_strangers_are_turned_away_and_known_people_named():
    faces = everyone()[::3]
    known, trained = faces.labels["person"] <= "P06", faces.labels["expression"] != "happiness"
    model = fp.OpenSetRecognizer().fit(faces[known & trained])
    assert model.predict(faces[known & ~trained])["person"].tolist() == [f"P0{n}" for n in range(1, 7)]
    assert (model.predict(faces[~known])["person"] == NOBODY).mean() > 0.7
    assert model.predict(astronaut())["person"][0] == NOBODY


def test_the_threshold_comes_from_models_that_never_saw_the_person():
    faces = few()[::2]
    model, out = fp.OpenSetRecognizer(false_alarms=0).fit(faces), faces.labels["person"] == "P02"
    refitted = fp.OpenSetRecognizer().fit(faces[~out]).scores(faces[out]).max(axis=1)
    np.testing.assert_allclose(model.stranger_scores_[out], refitted, atol=0.01)  # the ridge differs a little
    assert model.threshold_ == model.stranger_scores_.max()


def test_one_person_is_not_enough():
    with pytest.raises(ValueError, match="one person"):
        fp.OpenSetRecognizer().fit(few()[:3])
