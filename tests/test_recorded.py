"""The recorded results: their form always, and their values wherever the real data is at hand."""

import numpy as np
import pytest

import facepaper as fp
from facepaper import verdicts
from facepaper.experiments import recording
from facepaper.scores import KEY, headlines, provenance, published, recorded


def assert_as_recorded(dataset, path):
    """Another BLAS may flip a borderline image, which is half a point of 213, or five points of one fold."""
    faces = fp.load_faces(path)
    assert len(faces) == provenance(dataset)["faces"]
    now, then = recording.measure(dataset, faces), recorded(dataset)
    assert now[[*KEY, "detail"]].to_numpy().tolist() == then[[*KEY, "detail"]].to_numpy().tolist()
    np.testing.assert_allclose(headlines(now)["measured"], headlines(then)["measured"], rtol=0.01, atol=0.01)
    assert np.isclose(now["measured"], then["measured"], rtol=1e-3, equal_nan=True).mean() > 0.9


def test_jaffe(jaffe_path):
    assert_as_recorded("jaffe", jaffe_path)


def test_london(shared_data, landmark_model):
    assert_as_recorded("london", shared_data / "london")


def test_ar_markup(shared_data):
    assert_as_recorded("ar-markup", shared_data / "ar_markup")


def test_pointing04(shared_data):
    assert_as_recorded("pointing04", shared_data / "pointing04")


def test_every_published_figure_has_a_recorded_row():
    assert set(recorded()["dataset"]) == set(recording.DATASETS)
    assert not recorded().duplicated(["dataset", *KEY, "detail"]).any()
    assert published().merge(headlines(recorded()), on=KEY, how="left")["dataset"].notna().all()


def test_the_wrong_set_is_not_recorded(tmp_path):
    with pytest.raises(ValueError, match="not the whole jaffe set"):
        recording.record("jaffe", "rendered", tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_rules_of_judgement():
    rates = [verdicts.judge_rate(90, rate, 2) for rate in (91, 87, 85)]
    assert rates == ["reproduces", "close", "does not reproduce"]
    assert [verdicts.judge_lead(lead, 2) for lead in (5, 3, -3, -5)] == [
        "holds",
        "not shown",
        "not shown",
        "reversed",
    ]


def test_verdicts_follow_the_recorded_scores(monkeypatch):
    def on_new_people(rate):
        def changed(dataset):
            table = recorded(dataset)
            table.loc[table["item"] == "Table 2", "measured"] = rate
            return table

        monkeypatch.setattr(verdicts, "recorded", changed)
        return verdicts.verdicts().set_index("claim").loc["Expression of new people: 85.45%", "verdict"]

    assert (on_new_people(90), on_new_people(20)) == ("reproduces", "does not reproduce")
