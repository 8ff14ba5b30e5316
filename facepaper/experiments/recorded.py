"""Which of Zhou's experiments are recorded on which real face set."""

import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.experiments.ablations import ablations, improvement
from facepaper.experiments.zhou import PAPER, chance, figure_5, table_1, table_2, witness
from facepaper.scores import Score, score_table


def jaffe_scores(faces: Faces) -> pd.DataFrame:
    experiments = (figure_5, table_1, table_2, witness, ablations, improvement)
    return pd.concat([experiment(faces) for experiment in experiments], ignore_index=True)


def london_scores(faces: Faces) -> pd.DataFrame:
    """The paper's closing claim: other labels can be recognized along with identity."""
    faces = faces.with_labels("person", "expression", "gender")
    chances = score_table(
        Score(PAPER, "Improved, ten-fold", "Chance", f"{label} accuracy", chance(faces, label))
        for label in faces.labels
    )
    return pd.concat([improvement(faces), chances], ignore_index=True)
