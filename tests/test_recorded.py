"""The recorded results: always what the similarities allow, and the rest where the images are at hand."""

import numpy as np
import pandas as pd
import pytest

import facepaper as fp
from facepaper import verdicts
from facepaper.baselines.neighbours import PixelNeighbours
from facepaper.baselines.neural import Dinov2
from facepaper.datasets.measured import FOLDER
from facepaper.evaluation import BY_PERSON
from facepaper.experiments import ablations, recording, zhou
from facepaper.features import gabor_features
from facepaper.model import NeedsPixels
from facepaper.scoreboard import scoreboard
from facepaper.scores import KEY, headlines, published, recorded, select
from facepaper.support.statistics import Estimate

ROW = [*KEY, "part", "value", "protocol", "unit", "settings"]


@pytest.fixture(scope="module")
def similarities():
    return fp.load_faces("jaffe-similarities")


def assert_as_recorded(now, dataset, images):
    """Another BLAS may flip a borderline image, so a row may move by what one image is worth in it."""
    both = now.merge(recorded(dataset), "left", ROW, suffixes=("", " then"), validate="1:1")
    part_sizes = {"person": 4 if images > 213 else 20, "fold": images // 10, "class": images // 4}
    allowed = 101 / both["part"].map(part_sizes).fillna(images)
    allowed[both["unit"] == "count"] = 3
    allowed[both["value"].isin(["low", "high", "lead_low", "lead_high"])] *= 3
    allowed[both["value"] == "p"] = both["measured then"]
    moved = (both["measured"] - both["measured then"]).abs()
    same = (moved <= allowed) | both[["measured", "measured then"]].isna().all(axis=1)
    assert len(both) and both[~same].to_dict("records") == []
    assert (moved > 1e-3).mean() < 0.05


def test_the_papers_main_figures_need_no_data(similarities):
    assert fp.cross_validate(fp.Recognizer(6), similarities).counts == {
        "person": (213, 213),
        "expression": (202, 213),
    }
    assert fp.cross_validate(fp.Recognizer(3), similarities, BY_PERSON).counts == {"expression": (134, 213)}


@pytest.mark.parametrize(
    "experiment",
    [
        lambda faces: zhou.figure_5(faces, shuffles=1000),
        zhou.table_1,
        zhou.table_2,
        zhou.witness,
        ablations.ablations,
        ablations.claims,
        ablations.own_mean_table_2,
        ablations.improvement,
        ablations.against_a_network,
    ],
)
def test_the_similarities_give_the_recorded_figures(similarities, experiment):
    scores = experiment(similarities).query("value != 'p'")  # p allows for the rivals that cannot run here
    assert_as_recorded(scores.dropna(subset="measured"), "jaffe", 213)


def test_what_is_shipped_of_jaffe_is_landmarks_and_similarities_alone(similarities):
    assert similarities.images is None
    assert {matrix.shape for matrix in similarities.stored.arrays.values()} == {(213, 213)}
    assert sum(path.stat().st_size for path in FOLDER.glob("jaffe*")) < 1e6


@pytest.mark.parametrize(
    "ask",
    [
        gabor_features,
        lambda faces: fp.Recognizer().fit(faces.with_scheme("22")),
        lambda faces: fp.compare({"mine": zhou.table_2_methods()["LDA"]}, faces),
        lambda faces: zhou.table_1(ablations.with_marking_error(faces, 1, 0)),
    ],
)
def test_asking_for_pixels_that_are_not_there_is_an_error(similarities, ask):
    with pytest.raises(NeedsPixels):
        ask(similarities)


@pytest.mark.parametrize("model", [fp.Recognizer(), fp.ImprovedRecognizer(), PixelNeighbours(), Dinov2()])
def test_a_part_of_the_similarities_can_train_and_another_be_predicted(similarities, model):
    faces = similarities[np.random.default_rng(0).permutation(213)[:120]]
    fold = np.arange(120) % 2
    predicted = model.fit(faces[fold == 0]).predict(faces[fold == 1])
    assert predicted.equals(fp.cross_validate(model, faces, fold).predictions[1::2].reset_index(drop=True))
    assert (predicted["person"] == faces[fold == 1].labels["person"]).mean() > 0.9


def test_recording_jaffe_rebuilds_its_scores_and_similarities(jaffe_path, tmp_path):
    scores = recording.record("jaffe", jaffe_path, tmp_path / "recorded")
    assert len(scores) == len(recorded("jaffe"))
    assert_as_recorded(scores, "jaffe", 213)
    now, then = (np.load(folder / "jaffe-similarities.npz") for folder in (tmp_path / "measured", FOLDER))
    for name in then:
        if then[name].dtype.kind == "f":
            np.testing.assert_allclose(now[name], then[name], rtol=1e-3, atol=1e-4, err_msg=name)


def test_the_shipped_network_similarities_are_the_networks(jaffe_path, similarities):
    pytest.importorskip("transformers", reason="install the extra 'neural'")
    model, rows = Dinov2(), [0, 50, 100, 212]
    tokens, stored = model.describe(fp.load_faces(jaffe_path)[rows]), model.describe(similarities[rows])
    np.testing.assert_allclose(model.gram(tokens, tokens), model.gram(stored, stored), atol=1e-3)


@pytest.mark.parametrize(
    ("dataset", "folder", "images"), [("london", "london", 612), ("ar-markup", "ar_markup", 276)]
)
def test_other_sets(shared_data, landmark_model, tmp_path, dataset, folder, images):
    scores = recording.record(dataset, shared_data / folder, tmp_path)
    assert len(scores) == len(recorded(dataset))
    assert_as_recorded(scores, dataset, images)


def test_every_published_figure_has_a_recorded_row():
    assert set(recorded()["dataset"]) == set(recording.DATASETS)
    assert not recorded().duplicated(["dataset", *KEY, "detail"]).any()
    assert (recorded()["protocol"] != "").all()
    assert published().merge(headlines(recorded()), on=KEY, how="left")["dataset"].notna().all()
    row = scoreboard("zhou2009").loc["Table 2", "PLSR", "expression accuracy"]
    assert np.ravel(row)[:3].tolist() == ["85.45", "62.9 ± 5.4", "JAFFE"]


@pytest.mark.parametrize("source", ["rendered", "jaffe-similarities"])
def test_the_wrong_set_is_not_recorded(tmp_path, source):
    with pytest.raises(ValueError, match="whole jaffe set"):
        recording.record("jaffe", source, tmp_path / "recorded")
    assert not list(tmp_path.iterdir())


def test_a_misspelt_selection_is_an_error():
    with pytest.raises(ValueError, match=r"'Table1'.*'Table 1'"):
        select(recorded("jaffe"), item="Table1")
    with pytest.raises(ValueError, match="no column 'table'"):
        select(recorded("jaffe"), table="Table 1")


def test_the_rules_of_judgement():
    rates = [verdicts.judge_rate(90, Estimate(rate, rate - 4, rate + 4)) for rate in (91, 87, 85)]
    assert rates == ["reproduces", "close", "does not reproduce"]
    shuffles = [verdicts.judge_shuffles(share) for share in (0.6, 0.1, 0.01, 0)]
    assert shuffles == ["reproduces", "close", "only with a lucky shuffle", "does not reproduce"]
    leads = [verdicts.judge_lead(Estimate(lead, 0, 0, p)) for lead, p in ((5, 0.01), (5, 0.1), (-5, 0.01))]
    assert leads == ["holds", "not shown", "reversed"]


def test_verdicts_follow_the_recorded_scores_in_any_order(monkeypatch):
    def judged(change):
        monkeypatch.setattr(verdicts, "recorded", lambda dataset: change(recorded(dataset)))
        return verdicts.verdicts().set_index("claim")

    def better(table):
        return table.assign(measured=table["measured"].mask(table["item"] == "Table 2", 90))

    before = judged(lambda table: table)
    pd.testing.assert_frame_equal(judged(lambda table: table[::-1]), before)
    claim = "Expression of new people: 85.45%"
    assert (before["verdict"][claim], judged(better)["verdict"][claim]) == (
        "does not reproduce",
        "reproduces",
    )
