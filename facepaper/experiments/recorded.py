"""Which of Zhou's experiments are recorded on which real face set, and what is shipped of JAFFE."""

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from facepaper.baselines import neighbours
from facepaper.baselines.classifiers import Classifier
from facepaper.datasets.faces import Faces
from facepaper.datasets.measured import load_measured, packed
from facepaper.evaluation import BY_GROUP
from facepaper.experiments import ablations, ar, zhou
from facepaper.experiments.contests import contest
from facepaper.features import gabor_features
from facepaper.improved import kernels
from facepaper.kernels import monomial_kernel
from facepaper.model import encode
from facepaper.recognizer import Recognizer
from facepaper.scores import select

SHUFFLES = 1000
OTHER_LABELS = "Claim: other labels"


def jaffe_measurements(faces: Faces) -> dict[str, np.ndarray]:
    """Similarities between pairs of images: all that both recognizers and the witness see of them."""
    described, witness = kernels.describe_faces(faces), neighbours.PixelNeighbours()
    pixels = witness.describe(faces)
    similarities = {
        "cosines": monomial_kernel(gabor_features(faces), degree=1),
        **dict(zip(kernels.STORED, kernels.jet_kernels(described, described), strict=True)),
        neighbours.STORED: witness.gram(pixels, pixels),
    }
    return {name: packed(matrix) for name, matrix in similarities.items()}


def jaffe_scores(faces: Faces, seed: int) -> pd.DataFrame:
    """Everything that notebooks 05, 06, 12 and 15 measure."""
    tables = [
        zhou.figure_5(faces, seed=seed, shuffles=SHUFFLES),
        zhou.table_1(faces, seed=seed),
        zhou.table_2(faces),
        zhou.witness(faces, seed),
        ablations.ablations(faces, seed),
        ablations.claims(faces, seed),
        ablations.own_mean_table_2(faces),
        ablations.improvement(faces, seed),
        ablations.against_a_network(load_measured("jaffe-similarities"), seed),  # which needs no PyTorch
    ]
    return pd.concat(tables, ignore_index=True)


def london_scores(faces: Faces, seed: int) -> pd.DataFrame:
    """Whether the idea travels: a third label, both recognizers, and Fig. 7's methods on real images."""
    three = faces.with_labels("person", "expression", "gender")
    commonest = np.bincount(encode(three.labels)[0]["gender"]).argmax()
    always = Classifier(DummyClassifier(strategy="constant", constant=commonest), "geometry")
    tables = [
        select(zhou.figure_5(three, seed=seed), method=zhou.OVER_SHUFFLES),
        contest(OTHER_LABELS, {"PLSR": Recognizer(3), "Chance": always}, three, BY_GROUP, seed, "gender"),
        ablations.improvement(three, seed),
        ar.figure_7(faces.with_labels("person", "expression")),
    ]
    return pd.concat(tables, ignore_index=True)


def london_network_scores(faces: Faces, seed: int) -> pd.DataFrame:
    """The one recorded run that needs PyTorch."""
    return ablations.against_a_network(faces.with_labels("person", "expression", "gender"), seed)
