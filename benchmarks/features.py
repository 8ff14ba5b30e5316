"""Features that have no peer, each on a small and a large input: ``python -m benchmarks.features``."""

import tempfile
import time
from dataclasses import replace

import numpy as np
from sklearn.svm import SVC

import facepaper as fp
from facepaper import cli
from facepaper.datasets.angles import estimate_poses
from facepaper.datasets.patterns import Pattern
from facepaper.datasets.problems import Problems


def timed(title: str, work, *arguments) -> None:
    start = time.perf_counter()
    work(*arguments)
    print(f"| {title} | {time.perf_counter() - start:.2g} s |")


usual, rng = fp.load_faces("rendered"), np.random.default_rng(0)
for count in (210, 1050):
    faces = usual[np.arange(count) % len(usual)]
    labels = faces.labels.assign(person=faces.labels["person"] + (np.arange(count) // len(usual)).astype(str))
    points = (faces.landmarks + rng.normal(size=faces.landmarks.shape)).clip(0, 255)
    faces = replace(faces, landmarks=points, labels=labels, copies=np.arange(count))
    methods = {"PLSR": fp.Recognizer(), "SVM": SVC()}
    timed(f"`compare`, PLSR and an SVM, {count:,} images", fp.compare, methods, faces)
for count in (200, 20_000):
    names = [f"day {row % 9}/P{row % 50}_{'ab'[row % 2]}_{row}.jpg" for row in range(count)]
    pattern = Pattern("*/{person}_{expression}_*")
    timed(f"A pattern on {count:,} paths", pattern.labels, names, Problems("paths"))
    timed(
        f"Pose estimates for {count:,} faces", estimate_poses, usual.dense_landmarks[np.arange(count) % 210]
    )
with tempfile.TemporaryDirectory() as folder:
    timed("`facepaper course`, with its hand-outs and slides", cli.main, ["course", folder])
