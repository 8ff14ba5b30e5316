"""How well and how cheaply photos load. Photos without landmarks need dlib.

python benchmarks/photos.py accuracy FOLDER    photos with 189-point .tem files that people placed
python benchmarks/photos.py memory 100         that many 12-megapixel photos, from a cold cache
python benchmarks/photos.py copies 5000        the share of loading time that finding copies takes
python benchmarks/photos.py near-copies FOLDER which altered copies of 40 of its photos are found
python benchmarks/photos.py strangers SET 6    a model of that many people meets everyone else
python benchmarks/photos.py angles SET         estimated angles against the set's own
"""

import contextlib
import io
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import psutil
from PIL import Image, ImageOps

import facepaper as fp
from facepaper.datasets import detection, markup
from facepaper.datasets.angles import estimate_poses
from facepaper.datasets.astronaut import photograph
from facepaper.datasets.copies import copy_groups
from facepaper.datasets.framing import frame_of_face, standard_face
from facepaper.datasets.images import decode
from facepaper.datasets.loading import load_photos
from facepaper.datasets.schemes import from_68
from facepaper.improved.strangers import NOBODY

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


def _cpu_times() -> dict[int, float]:
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return {process.pid: sum(process.cpu_times()[:2]) for process in processes}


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
            before = _cpu_times()
            used = dict(before)
            start, peak, loading = time.perf_counter(), 0, thread.submit(load_photos, paths)
            while wait([loading], 0.1).not_done:
                with contextlib.suppress(psutil.NoSuchProcess):
                    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in processes))
                    used |= _cpu_times()
            loaded, seconds = len(loading.result()), time.perf_counter() - start
            cpu = sum(used.values()) - sum(before.values())
            print(
                f"{loaded} photos, {cache}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak / 1e6:.0f} MB in all"
            )


def copies(count: int) -> None:
    """Small photos with .pts files load fastest, so they are the hardest case. A tenth are copies."""
    rendered, rng = fp.load_faces("rendered"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch, joblib.parallel_config("sequential"):
        os.environ["FACEPAPER_CACHE"] = f"{scratch}/cache"
        for number in range(count):
            row = number // 2 % len(rendered)
            if number % 10 != 1:
                blotches = Image.fromarray(rng.normal(1, 0.1, (24, 24)).astype(np.float32)).resize((256, 256))
            path = Path(scratch, "set", *rendered.labels.iloc[row], f"{number}.jpg")
            path.parent.mkdir(parents=True, exist_ok=True)
            pixels = (255 * rendered.images[row] * blotches).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(path, quality=70 + number % 20)
            lines = "".join(f"{x + 1} {y + 1}\n" for x, y in rendered.dense_landmarks[row])
            path.with_suffix(".pts").write_text(f"n_points: 68\n{{\n{lines}}}")
        for cache in ("cold", "warm"):
            start = time.process_time()
            faces = fp.load_faces(Path(scratch, "set"))
            loaded = time.process_time()
            found = count - len(set(copy_groups(replace(faces, copies=None))))
            search = time.process_time() - loaded
            print(f"{cache}: {loaded - start:.1f} s of CPU, of which {search:.1f} s to find {found} copies")
            del faces


def near_copies(folder: Path) -> None:
    changes = {
        "a third of the size": lambda image: image.reduce(3),
        "cropped": lambda image: ImageOps.crop(image, image.width // 9),
        "brighter": lambda image: image.point(lambda grey: 255 * (grey / 255) ** 0.6),
        "mirrored": ImageOps.mirror,
        "tilted by 10 degrees": lambda image: image.rotate(10, Image.Resampling.BICUBIC),
    }
    paths = np.random.default_rng(1).choice(sorted(map(str, folder.rglob("*.jpg"))), 40, replace=False)
    with tempfile.TemporaryDirectory() as scratch:
        for name, change in changes.items():
            altered = [f"{scratch}/{number}.jpg" for number in range(len(paths))]
            for path, copy in zip(paths, altered, strict=True):
                change(decode(Path(path).read_bytes())).save(copy, quality=50)
            faces = load_photos([*paths, *altered], skip_unusable=True)
            group = dict(zip(faces.files, copy_groups(faces), strict=True))
            found = [group[a] == group[b] for a, b in zip(paths, altered, strict=True) if b in group]
            print(f"{name}, JPEG quality 50: {sum(found)} of the {len(found)} with a detected face are found")


def strangers(source: str, people: int) -> None:
    """In each of 20 draws, the known people's photos with one expression (and view) are the test."""
    faces, rng, counts = fp.load_faces(source), np.random.default_rng(1), np.zeros((2, 2), int)
    person, shot = faces.labels["person"], faces.labels.filter(["expression", "view"]).sum(axis=1)
    for _ in range(20):
        known, held = person.isin(rng.permutation(person.unique())[:people]), shot == rng.choice(shot)
        model = fp.OpenSetRecognizer().fit(faces[known & ~held])
        others = rng.permutation(np.flatnonzero(~known))[:40]
        turned_away = model.predict(faces[others])["person"] == NOBODY
        named = model.predict(faces[known & held])["person"].to_numpy() == person[known & held].to_numpy()
        counts += [[turned_away.sum(), len(turned_away)], [named.sum(), len(named)]]
    for what, (right, tried) in zip(("strangers turned away", "known people named"), counts, strict=True):
        print(f"{faces.name}, {people} people: {what} {right / tried:.1%} ({right} of {tried})")


def angles(source: str) -> None:
    faces = fp.load_faces(source)
    true, estimated = faces.poses[:, :2], estimate_poses(faces.dense_landmarks)[:, :2]
    near = (np.abs(true) <= (60, 30)).all(axis=1)
    for angle, a, b in zip(("yaw", "pitch"), true[near].T, estimated[near].T, strict=True):
        slope, offset = np.polyfit(a, b, 1)
        print(
            f"{angle}, {near.sum()} photos: mean error {np.abs(a - b).mean():.1f} degrees, "
            f"correlation {np.corrcoef(a, b)[0, 1]:.2f}, estimate = {slope:.2f} x true + {offset:.1f}"
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["accuracy", folder]:
            accuracy(Path(folder))
        case ["memory", count]:
            memory(int(count))
        case ["copies", count]:
            copies(int(count))
        case ["near-copies", folder]:
            near_copies(Path(folder))
        case ["strangers", source, people]:
            strangers(source, int(people))
        case ["angles", source]:
            angles(source)
        case _:
            sys.exit(__doc__)
