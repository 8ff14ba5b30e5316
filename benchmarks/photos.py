"""How well and how cheaply photos load. Needs dlib.

python benchmarks/photos.py accuracy FOLDER    photos with 189-point .tem files that people placed
python benchmarks/photos.py memory 100         that many 12-megapixel photos, from a cold cache
"""

import contextlib
import io
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from facepaper.datasets import detection, markup
from facepaper.datasets.astronaut import photograph
from facepaper.datasets.framing import frame_of_face, standard_face
from facepaper.datasets.images import decode
from facepaper.datasets.loading import load_photos
from facepaper.datasets.schemes import from_68

PARTS = {
    "eyes": np.r_[36:48],
    "mouth": np.r_[48:68],
    "nose": np.r_[27:36],
    "brows": np.r_[17:27],
    "outline": np.r_[:17],
}


def accuracy(folder: Path) -> None:
    detector = detection.detector(detection.model_file())
    offsets, changes = [], []
    for path in sorted(folder.glob("*.tem")):
        image = decode(path.with_suffix(".jpg").read_bytes())
        placed = markup.as_68(markup.read_tem(path))
        offsets.append((detector.landmarks(image) - placed) * frame_of_face(placed).scale)
        copies = [image.resize((side, side * image.height // image.width)) for side in (3464, 300)]
        changes.append(np.subtract(*(standard_face(copy, detector.landmarks(copy))[1] for copy in copies)))
    errors = np.array(offsets)
    rows = {part: errors[:, points] for part, points in PARTS.items()}
    rows["the 34 points"] = from_68(errors, "34")
    rows["3464 px against 300 px wide"] = from_68(np.array(changes), "34")
    print(f"{len(errors)} photos; distances in pixels of the standard crop")
    for name, vectors in rows.items():
        distances = np.linalg.norm(vectors, axis=-1)
        print(f"{name:30} mean {distances.mean():.1f}, worst photo {distances.mean(axis=1).max():.1f}")


def memory(count: int) -> None:
    pixels = np.asarray(photograph().crop((0, 0, 512, 384)).resize((4000, 3000)).convert("RGB"))
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 1), np.uint8)
    Image.fromarray(pixels.clip(0, 243) + grain).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    del pixels, grain
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as thread:
        os.environ["FACEPAPER_LANDMARK_MODEL"] = str(detection.model_file())
        os.environ["FACEPAPER_CACHE"] = f"{scratch}/cache"
        paths = [Path(scratch, f"{number}.jpg") for number in range(count)]
        for path in paths:
            path.write_bytes(
                jpeg.getvalue() + path.name.encode()
            )  # the tail makes each file new to the cache
        for cache in ("cold", "warm"):
            start, peak, loading = time.perf_counter(), 0, thread.submit(load_photos, paths)
            while wait([loading], 0.02).not_done:
                with contextlib.suppress(psutil.NoSuchProcess):
                    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in processes))
            loaded, seconds = len(loading.result()), time.perf_counter() - start
            print(f"{loaded} photos, {cache}: {seconds:.1f} s, {peak / 1e6:.0f} MB with workers")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["accuracy", folder]:
            accuracy(Path(folder))
        case ["memory", count]:
            memory(int(count))
        case _:
            sys.exit(__doc__)
