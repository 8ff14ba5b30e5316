"""Zhou's Fig. 7: leave one image out, PLSR against four subspace methods."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd

from facepaper.baselines.subspace import PCA, PCALDA, DirectLDA, NullSpaceLDA
from facepaper.datasets.faces import Faces
from facepaper.evaluation import BY_IMAGE, Result, cross_validate
from facepaper.experiments.comparison import Comparison
from facepaper.experiments.contests import blank_score, comparison_scores, measured, part_scores
from facepaper.model import NeedsPixels
from facepaper.recognizer import Recognizer
from facepaper.scores import score_table
from facepaper.support.cache import cached

PEOPLE, SHOTS = 69, 4
MAX_IMAGES = 1000  # the work grows with the fourth power of the count
GEOMETRY_ONLY = "PLSR, geometry only"
AS_NEUTRAL = "left light as neutral"
METHODS = {
    "PLSR": Recognizer(degree=6),
    "PCA": PCA(),
    "Direct LDA": DirectLDA(),
    "PCA+LDA": PCALDA(),
    "Null-space LDA": NullSpaceLDA(),
    GEOMETRY_ONLY: Recognizer(degree=6, features="geometry"),
}


def paper_subset(faces: Faces) -> Faces:
    """The faces as section 5.2 uses them: 22 points, and of AR the first 69 people with all four shots."""
    if faces.origin == "ar" and {"person", "expression"} <= set(faces.labels):
        shots = faces.labels.groupby("person")["expression"].nunique()
        if not len(people := shots.index[shots == SHOTS][:PEOPLE]):
            raise ValueError(f"Nobody in {faces.name} has all of images 1, 2, 3 and 5, which Fig. 7 uses.")
        faces = faces[faces.labels["person"].isin(people).to_numpy()]
    if len(faces) > MAX_IMAGES:
        raise ValueError(
            f"Fig. 7 trains once for every image, so it takes at most {MAX_IMAGES} images. "
            f"{faces.name} has {len(faces)}."
        )
    return faces if faces.dense_landmarks is None else faces.with_scheme("22")


@cached
def leave_one_out(faces: Faces, method: str) -> dict[str, Result]:
    """A method's results by reading: "" for the labels as given, and ``AS_NEUTRAL`` if it applies."""
    model, labels = METHODS[method], faces.labels

    def run(labels: pd.DataFrame) -> Result:
        return cross_validate(model, replace(faces, labels=labels), BY_IMAGE)

    if "left light" not in set(labels.get("expression", ())):
        return {"": run(labels)}
    relabelled = labels.replace({"expression": {"left light": "neutral"}})
    readings = {"": labels, AS_NEUTRAL: relabelled}
    if model.joint:
        return {reading: run(table) for reading, table in readings.items()}
    # The columns are learned apart, so one more column gives the second reading in the same folds.
    result = run(labels.assign(**{AS_NEUTRAL: relabelled["expression"]}))
    predicted = result.predictions[list(labels)]
    second = predicted.assign(expression=result.predictions[AS_NEUTRAL])
    return {
        reading: replace(result, predictions=predictions, truth=truth.reset_index(drop=True))
        for (reading, truth), predictions in zip(readings.items(), (predicted, second), strict=True)
    }


def figure_7(faces: Faces) -> pd.DataFrame:
    """Each method's accuracy on each label column of ``paper_subset(faces)``; NaN if it lacks the pixels.

    The headline rows count "left light" as a fourth expression. The other reading, and the accuracy on each
    expression, are parts. Markup without images also gets ``GEOMETRY_ONLY``, half of the paper's method.
    """
    faces, results = paper_subset(faces), {}
    methods = [method for method in METHODS if method != GEOMETRY_ONLY or faces.images is None]
    for method in methods:
        with contextlib.suppress(NeedsPixels):
            results[method] = leave_one_out(faces, method)
    comparison, scores = Comparison({name: readings[""] for name, readings in results.items()}, faces), []
    for method in methods:
        for label in faces.labels:
            blank = blank_score("Fig. 7", method, f"{label} accuracy", METHODS[method], BY_IMAGE)
            readings = results.get(method, {})
            scores.append(headline := measured(blank, readings.get(""), label))
            scores += [row for row in comparison_scores(comparison, label, headline) if row.part != "person"]
            if AS_NEUTRAL in readings:
                other = blank._replace(detail=AS_NEUTRAL, part="reading", value=AS_NEUTRAL)
                scores.append(measured(other, readings[AS_NEUTRAL], label))
            if label == "expression" and not np.isnan(headline.measured):
                by_class = (100 * readings[""].correct[label]).groupby(readings[""].truth[label]).mean()
                scores += part_scores(headline, "class", by_class)
    return score_table(scores)
