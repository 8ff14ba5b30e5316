"""Ten-fold at the usual size and at ten times it: ``python -m benchmarks.scale``."""

import time
import tracemalloc
from dataclasses import replace

import numpy as np

import facepaper as fp

usual = fp.load_faces("rendered")
rng = np.random.default_rng(0)
for count in (213, 2130):
    faces = usual[np.arange(count) % len(usual)]
    points = faces.dense_landmarks + rng.normal(size=faces.dense_landmarks.shape)  # so that none is a copy
    faces = replace(faces, dense_landmarks=points.clip(0, 255)).with_scheme("34")
    for model in (fp.Recognizer(), fp.ImprovedRecognizer()):
        tracemalloc.start()
        fp.cross_validate(model, faces)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start = time.perf_counter()
        fp.cross_validate(model, faces)
        seconds = time.perf_counter() - start
        print(f"{count} images, {model}: {seconds:.2f} s, {peak / 1e6:.0f} MB beside the images")
