"""Rebuild the model-labelled landmarks in this folder. Needs dlib.

python data/landmarks/make_landmarks.py jaffe FOLDER_OR_ZIP
python data/landmarks/make_landmarks.py pointing04 FOLDER_OR_ZIP
python data/landmarks/make_landmarks.py astronaut
python data/landmarks/make_landmarks.py mean-face    (from the rendered faces, without dlib)
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial import Delaunay

from facepaper.datasets import detection, jaffe, placement, pointing, shipped
from facepaper.datasets.angles import solid_face
from facepaper.datasets.astronaut import photograph
from facepaper.datasets.files import open_files, read, read_text
from facepaper.datasets.framing import frame_of_face
from facepaper.datasets.images import decode
from facepaper.datasets.loading import load_faces
from facepaper.support.progress import progress

STEADY, MAX_SPREAD = 1.5, 3.5  # px of the standard crop; see Detector.refine
MAX_SIZE_CHANGE = 0.2

Marked = Iterator[tuple[str, Image.Image, np.ndarray]]


def mark_astronaut(detector: detection.Detector, _: Path) -> Marked:
    yield "astronaut", photograph(), detector.landmarks(photograph())


def mark_jaffe(detector: detection.Detector, source: Path) -> Marked:
    with open_files(source) as files:
        for name, file in files.items():
            if match := jaffe.NAME.search(name):
                image = decode(read(file))
                yield match["number"], image, detector.landmarks(image)


def mark_pointing(detector: detection.Detector, source: Path) -> Marked:
    """Keep a fit if the predictor agrees with itself, and the face is as large as in the rest of its series.

    Beyond 60 degrees of pan or tilt, half the face is hidden and the predictor invents it, so those photos
    are not tried. The angles play no other part: they cannot leak into the points.
    """
    with open_files(source) as files:
        photos = pointing.by_key([name for name in files if name.endswith(".jpg")]).values()
        within = [match for match in photos if max(abs(int(match["pan"])), abs(int(match["tilt"]))) <= 60]
        for _, series in itertools.groupby(progress(within, "Marking"), lambda match: match["key"][:3]):
            tried = []
            for match in series:
                image = decode(read(files[match.string]))
                box = read_text(files[match.string.removesuffix(".jpg") + ".txt"]).split()[-4:]
                tried.append((match["key"], image, list(fits(detector, image, np.array(box[:2], float)))))
            usual = np.median([scale for *_, found in tried for spread, scale, _ in found if spread < STEADY])
            for key, image, found in tried:
                good = [
                    fit
                    for fit in found
                    if fit[0] < MAX_SPREAD and abs(np.log(fit[1] / usual)) < MAX_SIZE_CHANGE
                ]
                if good:
                    yield key, image, min(good, key=lambda fit: fit[0])[2]


def fits(
    detector: detection.Detector, image: Image.Image, middle: np.ndarray
) -> Iterator[tuple[float, float, np.ndarray]]:
    """Spread, scale and points, starting from the finder's match at the face box, then from that box."""
    pixels = np.asarray(image)
    near = [
        (centre, side)
        for centre, side, _ in detector.find(pixels, -0.8)
        if np.abs(centre - middle).max() < 40
    ]
    for centre, side in [*near[:1], (middle, 120), (middle, 145)]:
        points = detector.predict(pixels, centre, side)
        for _ in range(2):
            points, spread = detector.refine(image, points)
        yield spread, frame_of_face(points).scale, points
        if spread < STEADY:
            return


def write_mean_face() -> None:
    """The rendered faces' mean detail on a grid inside the outline, which ``placement`` looks for."""
    front, faces = solid_face()[:, :2], load_faces("rendered")
    axes = (
        np.arange(low, high, np.ptp(front[:, 0]) / 26)
        for low, high in zip(front.min(0), front.max(0), strict=True)
    )
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2).round(4)
    inner = (front - front.mean(axis=0)) * [0.85, 0.92] + front.mean(axis=0) - [0, 0.04]
    grid = grid[(Delaunay(inner).find_simplex(grid) >= 0) & (Delaunay(front).find_simplex(grid) >= 0)]
    pictures = (Image.fromarray(np.rint(255 * image).astype(np.uint8)) for image in faces.images)
    details = map(
        placement.detail_under, pictures, faces.dense_landmarks, itertools.repeat(placement.mixing(grid))
    )
    table = np.column_stack([grid, np.mean(list(details), axis=0)])
    np.savetxt(placement.MEAN_FACE, table, "%.4f", ",", header="x,y,detail", comments="")


def main() -> None:
    markers = {"astronaut": mark_astronaut, "jaffe": mark_jaffe, "pointing04": mark_pointing}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", choices=[*markers, "mean-face"])
    parser.add_argument("source", type=Path, nargs="?", default=Path())
    arguments = parser.parse_args()
    if arguments.dataset == "mean-face":
        return write_mean_face()
    marked = markers[arguments.dataset](detection.detector(detection.model_file()), arguments.source)
    rows = {key: np.r_[image.size, shipped.signature(image), points.ravel()] for key, image, points in marked}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=shipped.COLUMNS).round(1)
    path = shipped.FOLDER / shipped.TABLES[arguments.dataset]
    compression = {"method": "gzip", "mtime": 0} if path.suffix == ".gz" else None
    table.to_csv(path, index_label="image", float_format="%g", compression=compression)


if __name__ == "__main__":
    main()
