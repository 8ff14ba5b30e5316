import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from facepaper import Faces, load_faces, load_photos
from facepaper.support import cache

calls = []


@cache.cached
def total(values, factor=1):
    calls.append(1)
    return np.sum(getattr(values, "landmarks", values)) * factor


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEPAPER_CACHE", str(tmp_path / "cache"))
    calls.clear()
    return tmp_path / "cache"


def test_only_the_same_content_hits():
    assert [total([1, 2]), total([1, 2], factor=1), total([1, 2], 2), total([1, 3])] == [3, 3, 6, 4]
    assert len(calls) == 3
    faces = Faces(None, np.ones((1, 2, 2)), pd.DataFrame({"person": ["a"]}))
    assert total(faces) == 4
    faces.landmarks[0, 0, 0] = 2
    assert total(faces) == 5


def test_a_damaged_entry_is_recomputed(folder):
    total([1, 2])
    (entry,) = [path for path in folder.rglob("*") if path.is_file() and not path.suffix]
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-4], whole[:-9] + b"\x07" + whole[-8:]):
        entry.write_bytes(damaged)
        assert total([1, 2]) == 3
    assert len(calls) == 4


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file is in the way")
    assert total([1, 2]) == total([1, 2]) == 3


def test_callers_at_once_share_one_computation():
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(total, [np.arange(100)] * 64)) == {4950}
    assert len(calls) == 1


def test_editing_a_constant_changes_a_cached_pose_result(tmp_path):
    root = Path(__file__).parents[1]
    for part in ("facepaper", "data"):
        shutil.copytree(root / part, tmp_path / part)
    code = (
        "from facepaper.experiments.pose import load_poses;"
        "from facepaper.experiments.pose_errors import error_by_angle;"
        "print(error_by_angle(load_poses(heads=1))['measured'].sum())"
    )

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return float(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment))

    before, camera = run(), tmp_path / "facepaper/rendering/camera.py"
    assert list(tmp_path.glob("cache/results/*error_by_angle/*/*"))
    camera.write_text(camera.read_text("utf-8").replace("_FIELD = 3.0", "_FIELD = 4.0"), "utf-8")
    assert run() != pytest.approx(before, rel=0.01)


def test_a_renamed_photo_loses_its_cached_error(tmp_path):
    face = load_faces("rendered")[0]
    Image.fromarray(np.uint8(255 * face.images[0])).save(tmp_path / "a.raw", "JPEG")
    rows = "".join(f"{x + 1} {y + 1}\n" for x, y in face.dense_landmarks[0])
    (tmp_path / "a.pts").write_text(f"version: 1\nn_points: 68\n{{\n{rows}}}\n")
    with pytest.raises(ValueError, match=r"a\.raw"):
        load_photos(tmp_path / "a.raw")
    assert len(load_photos((tmp_path / "a.raw").rename(tmp_path / "a.jpg"))) == 1
