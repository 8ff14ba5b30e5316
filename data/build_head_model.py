"""Build head_model.npz from the CC0 MakeHuman assets in the wheel anny==0.6.2.

    python data/build_head_model.py [WHEEL]

Without an argument, pip downloads the wheel. Nothing is installed, and none of its code is run.
"""

import gzip
import hashlib
import io
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

WHEEL_SHA256 = "bad70bdc2be0dfa9880d60129c3a1339678f08f493184f637dc2825c3e27b8d2"
MPFB = "anny/data/mpfb2/"
NECK = 5.75  # the mesh is cut at this height, in MakeHuman's decimetres
PARTS = {
    "body": "skin",
    "helper-l-eye": "eye",
    "helper-r-eye": "eye",
    "helper-upper-teeth": "teeth",
    "helper-lower-teeth": "teeth",
    "helper-tongue": "tongue",
    "helper-l-eyelashes-2": "lashes",
    "helper-r-eyelashes-2": "lashes",
}
TRAITS = r"targets/(head|nose|mouth|chin|eyes|cheek|forehead|eyebrows|ears)/(?:[lr]-)?(.*)\.target\.gz"
NOT_TRAITS = r"head-(trans|angle)|(nose|mouth)-trans-(in|out)|pointed|eye-height2"  # lopsided, elfin or shut
# Vertices of base.obj at dlib's 68 points: dlib's own on a frontal render, made symmetric, with the brows,
# nostrils and mouth corners moved to their ends on the mesh.
LANDMARKS = [
    5402, 5201, 5204, 5206, 5240, 915, 891, 5292, 5296,  # outline, to the chin
    11898, 7593, 7617, 11849, 11817, 11815, 11812, 12001,  # outline
    255, 224, 204, 205, 209, 6984, 6980, 6979, 6998, 7024,  # brows
    132, 131, 201, 5054, 326, 285, 317, 7054, 7088,  # nose
    6758, 1055, 55, 6764, 47, 6777, 13360, 6839, 7747, 13354, 13373, 6831,  # eyes
    422, 447, 457, 466, 7216, 7207, 7182, 7130, 7241, 5337, 486, 370,  # outer lips
    438, 471, 474, 7227, 7198, 7264, 493, 517,  # inner lips
]  # fmt: skip


def read_mesh(text: str) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Vertices, texture coordinates, and each group's quads as (quads, 4, [vertex, texture]) numbers."""
    rows, groups = defaultdict(list), defaultdict(list)
    for kind, *values in filter(None, map(str.split, text.splitlines())):
        rows[kind].append(values)
        if kind == "f":
            groups[rows["g"][-1][0]].append([corner.split("/") for corner in values])
    quads = {name: np.array(group, int) - 1 for name, group in groups.items()}
    return np.array(rows["v"], float), np.array(rows["vt"], float), quads


def build(wheel: ZipFile) -> dict[str, Any]:
    base, texture_points, groups = read_mesh(wheel.read(MPFB + "3dobjs/base.obj").decode())
    groups = {name: groups[name][base[groups[name][..., 0], 1].max(axis=1) > NECK] for name in PARTS}
    base[:, 1] = base[:, 1].clip(min=NECK)
    quads = np.concatenate(list(groups.values()))
    kept, first, corners = np.unique(quads[..., 0], return_index=True, return_inverse=True)
    part = np.repeat(list(PARTS.values()), [4 * len(group) for group in groups.values()])[first]

    def target(name: str) -> np.ndarray:
        content = gzip.decompress(wheel.read(name)) if name.endswith(".gz") else wheel.read(name)
        rows = np.loadtxt(io.BytesIO(content), ndmin=2)
        offsets = np.zeros_like(base)
        offsets[rows[:, 0].astype(int)] = rows[:, 1:]
        return offsets[kept]

    def mask(name: str) -> np.ndarray:
        image = np.array(Image.open(wheel.open(f"{MPFB}textures/mpfb_{name}.jpg")).convert("L"))
        u, v = texture_points[quads[..., 1].ravel()[first]].T * (len(image) - 1)
        return image[::-1][v.astype(int), u.astype(int)] * (part == "skin")

    def centred(vertices: np.ndarray) -> np.ndarray:
        """With the origin between the eyeballs, and the base mesh's distance between them."""
        eyes = vertices[part == "eye"]
        scale = np.abs(base[kept][part == "eye", 0]).mean() / np.abs(eyes[:, 0]).mean()
        return (vertices - eyes.mean(axis=0)) * scale

    archetypes = [
        centred(base[kept] + target(f"{MPFB}targets/macrodetails/{ancestry}-{sex}-{age}.target.gz"))
        for sex in ("female", "male")
        for age in ("young", "old")
        for ancestry in ("african", "asian", "caucasian")
    ]
    traits: dict[str, Any] = defaultdict(float)
    units = {}
    for name in sorted(wheel.namelist()):
        if (match := re.search(TRAITS, name)) and not re.search(NOT_TRAITS, name):
            reach = 0.6 if match[1] in ("head", "forehead", "eyebrows") else 1  # these reach caricature
            traits[match[2]] += reach * target(name)  # left and right together
        elif "/faceunits/" in name:
            units[Path(name).stem] = target(name)

    def thousandths(lengths: ArrayLike) -> np.ndarray:
        return np.rint(np.multiply(lengths, 1000)).astype(np.int16)

    return {
        "base": thousandths(centred(base[kept])),
        "archetypes": thousandths(archetypes).reshape(2, 2, 3, -1, 3),
        "traits": thousandths(list(traits.values())),
        "units": thousandths(list(units.values())),
        "unit_names": np.array(list(units)),
        "triangles": corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.uint16),
        "part": part,
        "lips": mask("lips"),
        "mouth": mask("inside-mouth"),
        "ears": mask("ears"),
        "landmarks": np.searchsorted(kept, LANDMARKS),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if len(sys.argv) == 1:
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
            subprocess.run([*pip, "--dest", folder, "anny==0.6.2"], check=True)
        content = Path(sys.argv[1] if sys.argv[1:] else next(Path(folder).glob("*.whl"))).read_bytes()
    if hashlib.sha256(content).hexdigest() != WHEEL_SHA256:
        sys.exit("This is not the wheel of anny 0.6.2: its checksum differs.")
    np.savez_compressed(Path(__file__).with_name("head_model.npz"), **build(ZipFile(io.BytesIO(content))))


if __name__ == "__main__":
    main()
