"""``Faces`` built from a user's arrays, its checksum, and its pictures."""

import copy
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from rendered_folders import everyone, few

import facepaper as fp
from facepaper.datasets import faces as record
from facepaper.plots.faces import contact_sheet, photo_page


def test_levels_lists_and_floats_are_the_same_images():
    faces = few()[:4]
    levels = np.rint(255 * faces.images).astype(np.uint8)
    mixed = [levels[0], faces.images[1], *levels[2:]]
    for images in (levels, levels.astype(float), levels.astype(int), levels * np.uint16(257), mixed):
        made = fp.Faces(images, faces.landmarks.tolist(), faces.labels)
        np.testing.assert_allclose(made.images, faces.images, atol=1e-6)


def test_labels_may_be_a_series_a_list_or_a_dict():
    faces = few()[::9]
    people = ["A", "B", "C"]
    for labels in (pd.Series(people, [7, 3, 5], name="person"), {"person": people}):
        made = fp.Faces(faces.images, faces.landmarks, labels)
        assert fp.Recognizer().fit(made).predict(made).equals(pd.DataFrame({"person": people}))
    assert fp.Faces(None, faces.landmarks, people).labels.to_dict("list") == {"label": people}


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("landmarks", lambda points: points / 256, "in pixels"),
        ("images", lambda images: np.concatenate([images[:2] * 255, images[2:]]), "Divide those 2 by 255"),
        ("images", lambda images: np.stack([images] * 3, axis=-1), "rgb2gray"),
        ("images", lambda images: [images[0, ::2, ::2], *images[1:]], "one size"),
        ("dense_landmarks", lambda points: points[:, :34], "68"),
    ],
)
def test_unclear_arrays_are_refused(field, change, cause):
    with pytest.raises(ValueError, match=cause):
        replace(few(), **{field: change(getattr(few(), field))})


def test_loaded_pixels_are_hashed_once_and_cannot_go_stale(monkeypatch):
    faces, fed, real = fp.load_faces("rendered"), [], record._fed
    monkeypatch.setattr(
        record, "_fed", lambda digest, field, values: fed.append(field) or real(digest, field, values)
    )
    assert faces.checksum == faces.checksum == replace(faces, name="other").checksum
    assert fed.count("images") == 1
    for edit in (lambda: faces.images.fill(0), lambda: faces.images.setflags(write=True)):
        with pytest.raises(ValueError):
            edit()
    before = faces.checksum
    for own in (faces[:], copy.deepcopy(faces)):
        assert own.checksum == before
        own.images[5, 5, 5] += 0.01
        assert own.checksum != before
    assert replace(faces, copies=np.arange(210)).checksum == before
    assert replace(faces, copies=np.arange(210) // 2).checksum != before
    faces.labels.loc[0, "person"] = "P02"
    assert faces.checksum != before


def test_faces_without_images_are_drawn_in_lines():
    faces = fp.load_faces("jaffe-similarities")
    figure = contact_sheet(faces, 2, points=False)
    outline = figure.axes[0].collections[0].get_segments()[0]
    np.testing.assert_array_equal(outline, faces.examples(1).dense_landmarks[0, :17])
    plt.close(figure)


def test_the_pages_name_every_photo_and_keep_to_the_display_limit():
    faces = replace(everyone()[:23], display_limit=3)
    figures = [photo_page(faces, np.arange(23)[::-1], page) for page in (1, 2)]
    drawn = [axes for figure in figures for axes in figure.axes if axes.get_title()]
    assert [axes.get_title().splitlines()[0] for axes in drawn] == faces.files[::-1].tolist()
    assert {22 - place for place, axes in enumerate(drawn) if axes.images} == set(faces.example_rows(3))
    plt.close("all")
