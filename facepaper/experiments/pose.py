"""Zhao's experiments on a data set: choosing the set, and what is recorded for Pointing'04."""

import pandas as pd

from facepaper.datasets.faces import Faces
from facepaper.datasets.loading import Source, load_faces
from facepaper.experiments.pose_adapted import adapted_table_1
from facepaper.experiments.pose_errors import error_by_angle, figure_2, figure_4
from facepaper.experiments.pose_recognition import table_1
from facepaper.experiments.pose_sets.photos import PosePhotos
from facepaper.experiments.pose_sets.rendered import RenderedHeads
from facepaper.experiments.pose_sets.views import PoseSet


def load_poses(source: Source | Faces = "rendered", heads: int = 20, seed: int = 0) -> PoseSet:
    """The rendered heads, or ``Faces`` with poses, or anything that ``load_faces`` reads as such.

    ``heads`` and ``seed`` apply to the rendered heads alone.
    """
    if source == "rendered":
        return RenderedHeads(heads, seed)
    return PosePhotos(source if isinstance(source, Faces) else load_faces(source))


def recognition_scores(data: PoseSet, p: float = 1.0) -> pd.DataFrame:
    """Table 1 as printed and, for photographs, with our adaptations as well."""
    tables = [table_1(data, p), adapted_table_1(data)] if isinstance(data, PosePhotos) else [table_1(data, p)]
    return pd.concat(tables, ignore_index=True)


def pointing04_scores(faces: Faces) -> pd.DataFrame:
    """Everything that notebooks 08 to 11 measure, at their default settings."""
    data = PosePhotos(faces)
    experiments = (error_by_angle, figure_2, figure_4, recognition_scores)
    return pd.concat([experiment(data) for experiment in experiments], ignore_index=True)
