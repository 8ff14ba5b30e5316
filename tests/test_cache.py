from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from facepaper import Faces, cache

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
    (entry,) = [path for path in folder.rglob("*") if path.is_file()]
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-4], whole[:-9] + b"\x07" + whole[-8:]):
        entry.write_bytes(damaged)
        assert total([1, 2]) == 3
    assert len(calls) == 4


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file is in the way")
    assert total([1, 2]) == total([1, 2]) == 3


def test_writers_at_once_do_no_harm():
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(total, [np.arange(100)] * 64)) == {4950}


def test_code_reached_by_import_and_shipped_data_are_in_the_key(tmp_path, monkeypatch):
    package, data = tmp_path / "facepaper", tmp_path / "data"
    package.mkdir(), data.mkdir()
    monkeypatch.setattr(cache, "PACKAGE", package)
    monkeypatch.setattr(cache, "DATA", data)
    (package / "a.py").write_text("from facepaper.b import f")
    (package / "b.py").write_text("def f():\n    from facepaper import c")
    checksums = []
    for changed in (package / "c.py", package / "c.py", data / "head.npz", package / "unrelated.py"):
        changed.write_text(f"x = {len(checksums)}")
        checksums.append(cache._code_checksum.__wrapped__("facepaper.a"))
    assert len(set(checksums[:3])) == 3
    assert checksums[3] == checksums[2]
