"""Folds, what is scored, and the comparison of methods."""

from dataclasses import replace
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import psutil
import pypandoc
import pytest
from scipy import stats
from sklearn import model_selection as splitters
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

import facepaper as fp
from facepaper.evaluation import BY_GROUP, BY_IMAGE, BY_PERSON, PROTOCOLS, Result, assign_folds
from facepaper.experiments.comparison import Comparison
from facepaper.features import gabor_features, geometry_features
from facepaper.support import statistics


@pytest.fixture(scope="module")
def faces():
    return fp.load_faces("rendered")[:126:2]


def of_people(people):
    shapes = np.random.default_rng(0).uniform(10, 200, (len(people), 5, 2))
    return fp.Faces(None, shapes, pd.DataFrame({"person": people, "mood": np.arange(len(people)) % 2}))


def result_of(right, fold):
    truth = pd.DataFrame({"mood": np.ones(len(right), bool)})
    return Result("test", pd.DataFrame({"mood": np.asarray(right, bool)}), truth, np.asarray(fold))


@pytest.mark.parametrize("protocol", [*PROTOCOLS, "3-fold", splitters.StratifiedKFold(4)])
def test_copies_share_a_fold(protocol):
    copies = np.random.default_rng(0).permutation(np.arange(60) // 2)
    people = copies % 15
    people[0] = (people[0] + 1) % 15  # one photo is filed under two people
    fold = assign_folds(replace(of_people(people), copies=copies), protocol)
    assert pd.Series(fold).groupby(copies).nunique().max() == 1
    if protocol in (BY_PERSON, BY_GROUP):
        assert pd.Series(fold).groupby(people).nunique().max() == 1
    assert len(set(fold)) == {BY_PERSON: 14, BY_IMAGE: 30, "3-fold": 3, "10-fold": 10, BY_GROUP: 10}.get(
        protocol, 4
    )


def test_given_folds_may_not_part_copies():
    with pytest.raises(ValueError, match="copies"):
        assign_folds(replace(of_people([0, 0, 1, 1]), copies=np.array([0, 1, 1, 2])), [1, 1, 2, 2])


@pytest.mark.parametrize(
    "splitter", [splitters.StratifiedKFold(3, shuffle=True, random_state=0), splitters.GroupKFold(3)]
)
def test_a_plain_pipeline_and_splitter_give_scikit_learns_answers(faces, splitter):
    pipeline, y = make_pipeline(StandardScaler(), SVC()), faces.labels["expression"].to_numpy(str)
    groups = faces.labels["person"] if isinstance(splitter, splitters.GroupKFold) else None
    expected = splitters.cross_val_predict(pipeline, gabor_features(faces), y, groups=groups, cv=splitter)
    result = fp.cross_validate(pipeline, faces, splitter)
    assert list(result.predictions["expression"]) == list(expected)
    assert ("person" in result.accuracy) == (groups is None)
    assert fp.cross_validate(pipeline, faces, pd.Series(result.fold)).predictions.equals(result.predictions)


@pytest.mark.parametrize("protocol", ["loo", 5, None, [1, 2], splitters.KFold, [np.nan] * 63])
def test_an_unknown_protocol_lists_all_that_is_accepted(faces, protocol):
    with pytest.raises(ValueError, match=r"ten-groups-of-people.*K-fold.*splitter.*array"):
        assign_folds(faces, protocol)


@pytest.mark.parametrize(
    "splitter", [splitters.ShuffleSplit(), splitters.RepeatedKFold(), splitters.TimeSeriesSplit()]
)
def test_a_splitter_must_test_each_image_once(faces, splitter):
    with pytest.raises(ValueError, match="exactly once"):
        assign_folds(faces, splitter)


@pytest.mark.parametrize(
    "method", [SVC, fp.Recognizer, Ridge(), KMeans(), PCA(), make_pipeline(Ridge()), len, "SVM"]
)
def test_what_is_not_a_method_lists_all_that_is_accepted(faces, method):
    with pytest.raises(ValueError, match=r"facepaper model.*classifier.*features=function"):
        fp.compare({"mine": method}, faces)


def test_own_features_may_not_learn_from_the_whole_set(faces):
    def run(features):
        return fp.cross_validate(fp.Classifier(KNeighborsClassifier(1), features=features), faces).predictions

    assert run(lambda faces: list(faces.landmarks)).equals(run("geometry"))
    for leaky in (scale, PCA(10).fit_transform):
        with pytest.raises(ValueError, match="leak"):
            run(lambda faces, leaky=leaky: leaky(geometry_features(faces)))
    with pytest.raises(ValueError, match="one row for each"):
        run(lambda faces: faces.landmarks[0])


def test_the_rate_is_the_count_and_the_error_is_its_own():
    result = result_of(np.arange(23) < 17, np.arange(23) * 10 // 23)
    assert result.accuracy["mood"] == 17 / 23
    assert "73.9% (17 of 23)" in repr(result)
    sizes, right = np.array([21, 2, 2, 2, 2]), np.array([6, 2, 2, 1, 0])
    uneven = result_of(
        np.concatenate([np.arange(n) < k for n, k in zip(sizes, right, strict=True)]),
        np.repeat(range(5), sizes),
    )
    # The error of a pooled rate is the spread that it would have if each person's residual could change sign.
    signs = np.random.default_rng(0).choice([-1, 1], (100_000, 5))
    spread = (signs @ (right - sizes * 11 / 29) / 29).std() * np.sqrt(5 / 4)
    assert uneven.standard_error["mood"] == pytest.approx(spread, rel=0.01)


def test_a_label_with_one_class_gets_no_score(faces):
    result = fp.cross_validate(fp.Recognizer(), replace(faces, labels=faces.labels.assign(site="here")))
    assert list(result.accuracy) == ["person", "expression"]
    assert "site not scored" in repr(result)
    with pytest.raises(ValueError, match="two classes"):
        fp.cross_validate(fp.Recognizer(), replace(faces, labels=faces.labels.assign(site="here")[["site"]]))


def test_what_cannot_fit_is_refused_before_any_features_with_the_size_that_would(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8 * 10**9))
    with pytest.raises(ValueError, match=r"20,000 images.*GB.*enough for 8,\d{3} images"):
        fp.cross_validate(fp.Recognizer(), of_people(np.arange(20_000) % 50))  # they have no pixels


def test_statistics_agree_with_scipys_plain_cases():
    right = np.arange(40) < 31
    assert statistics.rate(right, np.ones(40))[1:3] == pytest.approx(
        stats.binomtest(31, 40).proportion_ci(), abs=0.005
    )
    assert statistics.rate([5] * 8, [5] * 8).low < stats.binomtest(40, 40).proportion_ci().low < 1
    gains = np.array([3, 1, 4, -1, 5, 2, 2, 6])
    lead = statistics.lead(gains, [20] * 8)
    assert lead[1:3] == pytest.approx(stats.ttest_1samp(gains / 20, 0).confidence_interval())
    assert lead.p == pytest.approx(2 * 3 / 256)  # of the sign patterns, three reach a total of 22
    np.testing.assert_allclose(statistics.holm([0.01, np.nan, 0.04, 0.03]), [0.03, np.nan, 0.06, 0.06])


def simulated(rng, sizes, skills):
    people = np.repeat(np.arange(len(sizes)), sizes)
    hardness = rng.normal(0, 1, len(sizes))
    results = {}
    for name, skill in enumerate(skills):
        odds = np.exp(skill - hardness + rng.normal(0, 1, len(sizes)))[people]
        results[str(name)] = result_of(rng.random(len(people)) < odds / (1 + odds), people)
    return Comparison(results, of_people(people))


@pytest.mark.parametrize("sizes", [[20] * 9, [80, 40, 10, 5, 5, 5, 5, 5, 5]])
def test_equally_good_methods_are_seldom_told_apart(sizes):
    rng, runs = np.random.default_rng(0), 200
    tables = [simulated(rng, sizes, [1, 1, 1]).table for _ in range(runs)]
    claims = sum(table["verdict"].isin(["better", "worse"]).any() for table in tables)
    assert claims <= stats.binom.ppf(0.99, runs, statistics.LEVEL)


def test_a_real_lead_is_found():
    table = simulated(np.random.default_rng(0), [20] * 30, [0, 2, -2]).table
    assert list(table["verdict"]) == ["", "better", "worse"]


def test_a_comparison_shares_its_folds_and_keeps_names_as_text(faces, tmp_path):
    name = r"a_b | 50% & <i>$\x$"
    methods = {"PLSR": fp.Recognizer(), name: make_pipeline(StandardScaler(), LogisticRegression())}
    comparison = fp.compare(methods, faces, splitters.KFold(3, shuffle=True))
    assert comparison.protocol == "KFold"
    table = comparison.table.set_index(["method", "label"])
    for label, rate in comparison.results[name].accuracy.items():
        assert table.loc[(name, label), "rate"] == pytest.approx(100 * rate)
        assert table.loc[(name, label), "lead"] == pytest.approx(
            100 * rate - table.loc[("PLSR", label), "rate"]
        )
    for text, form in (
        (comparison.to_markdown(), "gfm"),
        (comparison.to_latex(), "latex"),
        (comparison._repr_html_(), "html"),
    ):
        assert name in pypandoc.convert_text(text, "plain", form, ["--wrap=none", "--columns=400"])
    comparison.plot().savefig(tmp_path / "figure.svg")
    plt.close()
    assert "expression accuracy" in (tmp_path / "figure.svg").read_text("utf-8")


def test_without_people_the_photo_is_the_unit(faces):
    assert fp.compare({"PLSR": fp.Recognizer()}, faces.with_labels("expression")).unit == "photo"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda faces: pd.concat([faces.labels] * 2), "gave 8 rows for 4 faces"),
        (lambda faces: pd.DataFrame({"person": [0] * len(faces)}), "numbers for person, not names"),
    ],
)
def test_answers_that_cannot_be_scored_are_refused(answer, message):
    model = SimpleNamespace(fit=lambda faces: None, predict=answer)
    with pytest.raises(ValueError, match=message):
        fp.cross_validate(model, of_people(list("aabbccdd")), "2-fold")


def test_a_classifier_of_ones_own_gets_the_jets_however_it_is_declared(faces):
    class Nearest(BaseEstimator, ClassifierMixin):
        def fit(self, X, y=None):
            self.inner_ = KNeighborsClassifier(1).fit(X, y)
            return self

        def predict(self, X):
            return self.inner_.predict(X)

    mine, theirs = (
        fp.cross_validate(m, faces, "3-fold", n_jobs=1) for m in (Nearest(), KNeighborsClassifier(1))
    )
    assert mine.predictions.equals(theirs.predictions)


def test_features_may_be_yielded_and_missing_pixels_are_named(faces):
    def result(features, faces):
        return fp.cross_validate(fp.Classifier(KNeighborsClassifier(1), features), faces, "3-fold", n_jobs=1)

    def coarse(faces):
        return (image[::16, ::16] for image in faces.images)

    expected = result(lambda faces: faces.images[:, ::16, ::16], faces)
    assert result(coarse, faces).predictions.equals(expected.predictions)
    with pytest.raises(ValueError, match="no images"):
        result(coarse, fp.load_faces("jaffe-similarities"))


@pytest.mark.parametrize("heading", ["Person", "subject"])
def test_the_person_is_the_unit_under_any_usual_heading(heading):
    faces = of_people(list("aabbccdd"))
    faces = replace(faces, labels=faces.labels.rename(columns={"person": heading}))
    comparison = Comparison({"one": result_of([True] * 8, np.arange(8) % 2)}, faces)
    assert (comparison.unit, list(comparison.sizes)) == ("person", [2] * 4)
