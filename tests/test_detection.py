import bz2
import hashlib
from pathlib import Path

import numpy as np
import pytest
from photo_folders import POINTS, own_cache, pattern, served  # noqa: F401
from PIL import Image, ImageOps

from facepaper.datasets import detection, markup
from facepaper.datasets.astronaut import astronaut, photograph
from facepaper.datasets.framing import frame_of_face
from facepaper.datasets.images import decode
from facepaper.datasets.loading import load_photos
from facepaper.rendering.camera import Light, portrait
from facepaper.rendering.head import random_head


def load(tmp_path, **pictures):
    for name, picture in pictures.items():
        picture.save(tmp_path / f"{name}.jpg", quality=95)
    return load_photos([tmp_path / f"{name}.jpg" for name in pictures])


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1).mean()


def test_mirror_partners_are_on_the_other_side_of_the_face():
    assert (detection.MIRROR[detection.MIRROR] == np.arange(68)).all()
    assert np.abs(POINTS[detection.MIRROR, 0] + POINTS[:, 0] - 2 * POINTS[:, 0].mean()).max() < 12


def test_a_phone_photo_a_small_scan_and_a_tight_crop_agree(tmp_path, landmark_model):
    photo = photograph().crop((0, 0, 512, 384))
    faces = load(
        tmp_path,
        phone=photo.resize((4000, 3000)),
        scan=photo.resize((320, 240)),
        tight=photo.crop((165, 60, 285, 190)),
    )
    for points in faces.dense_landmarks:
        assert distance(points, astronaut().dense_landmarks[0]) < 1
    assert np.abs(faces.images[0] - faces.images[1]).mean() < 0.03


def test_a_dim_photo_gets_the_same_points_and_stays_dim(tmp_path, landmark_model):
    faces = load(tmp_path, dim=photograph().point(lambda grey: grey // 5))
    assert distance(faces.dense_landmarks[0], astronaut().dense_landmarks[0]) < 1
    assert faces.images.max() < 0.25


def test_a_tilted_head_is_marked_but_not_straightened(tmp_path, landmark_model):
    faces = load(
        tmp_path,
        upright=photograph(),
        tilted=photograph().rotate(35, Image.Resampling.BICUBIC, center=(225, 120)),
    )
    upright, tilted = (points @ [1, 1j] - (points @ [1, 1j]).mean() for points in faces.dense_landmarks)
    assert np.abs(tilted - upright * np.exp(-1j * np.radians(35))).mean() < 1


def test_photos_without_exactly_one_upright_face_are_listed(tmp_path, landmark_model):
    pair = Image.fromarray(np.hstack([photograph(), ImageOps.mirror(photograph())]))
    with pytest.raises(
        ValueError, match=r"none.jpg: shows no face.*\n.*pair.jpg: shows 2 faces.*\n.*side.jpg: .*sideways"
    ):
        load(tmp_path, none=pattern(0, (90, 300)), pair=pair, side=photograph().rotate(90), good=photograph())


def test_the_detector_is_near_the_points_that_people_placed(shared_data, landmark_model):
    errors = []
    for path in sorted((shared_data / "london_full_size").glob("*.jpg")):
        placed = markup.as_68(markup.read_tem(path.with_suffix(".tem")))
        found = detection.detector(landmark_model).landmarks(decode(path.read_bytes()))
        errors.append(np.linalg.norm(found - placed, axis=1) * frame_of_face(placed).scale)
    assert len(errors) == 12
    assert np.mean(errors) < 3 and np.mean(errors, axis=0).max() < 7


def test_a_tem_file_stands_in_for_the_detector(shared_data, monkeypatch):
    monkeypatch.setattr(detection, "model_file", None)
    pupils = load_photos(shared_data / "london_full_size").landmarks[:, :2]
    assert distance(pupils, [[98, 128], [159, 128]]) < 4


def test_a_wrong_model_file_is_named(tmp_path, monkeypatch):
    pytest.importorskip("dlib")
    monkeypatch.setenv("FACEPAPER_LANDMARK_MODEL", str(tmp_path / "model.dat"))
    with pytest.raises(ValueError, match="not a file"):
        load(tmp_path, face=photograph())
    (tmp_path / "model.dat").write_text("something else")
    with pytest.raises(OSError, match="not dlib's unpacked 68-point model"):
        load(tmp_path, face=photograph())


def test_the_model_is_downloaded_checked_and_repaired(tmp_path, monkeypatch, served):  # noqa: F811
    pytest.importorskip("dlib")
    monkeypatch.delenv("FACEPAPER_LANDMARK_MODEL", raising=False)
    (tmp_path / "model.bz2").write_bytes(packed := bz2.compress(b"model"))
    monkeypatch.setattr(detection, "MODEL_URL", f"{served}/model.bz2")
    with pytest.raises(OSError, match=r"set FACEPAPER_LANDMARK_MODEL.*\nCause: SHA256"):
        detection.model_file()
    monkeypatch.setattr(detection, "MODEL_SHA256", hashlib.sha256(packed).hexdigest())
    monkeypatch.setattr(detection, "UNPACKED_SHA256", hashlib.sha256(b"model").hexdigest())
    detection.model_file().write_bytes(b"cut")
    assert detection.model_file().read_bytes() == b"model"


def test_a_bystander_is_not_taken_for_the_subject(tmp_path, landmark_model):
    scene = Image.fromarray(portrait(random_head(0), (90, 0, 0), Light())[0]).resize((1152, 1152))
    empty = Image.new("L", scene.size, 140)
    for picture in (scene, empty):
        picture.paste(photograph().crop((140, 20, 310, 220)).resize((200, 235)), (30, 40))
    assert len(load(tmp_path, alone=empty)) == 1
    with pytest.raises(ValueError, match="a larger head"):
        load(tmp_path, scene=scene)


def test_dlib_is_given_an_ascii_path(tmp_path, monkeypatch, landmark_model):
    import dlib

    (model := tmp_path / "José" / "model.dat").parent.mkdir()
    model.symlink_to(landmark_model)
    opened, real, here = [], dlib.shape_predictor, Path.cwd()
    monkeypatch.setattr(dlib, "shape_predictor", lambda path: opened.append(path) or real(path))
    detection.Detector(model)
    assert (opened, Path.cwd()) == (["model.dat"], here)
