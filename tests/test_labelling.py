"""Where a user's labels come from: folders, patterns and tables."""

import pickle

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from photo_folders import NAMES, labels_text, pattern, write_folder
from rendered_folders import few, labels_by_file, refusal, true_labels, write

import facepaper as fp
from facepaper.datasets.folders import folder_labels
from facepaper.datasets.patterns import Pattern
from facepaper.datasets.problems import Problems

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


def tree(*levels):
    paths = [""]
    for level in levels:
        paths = [f"{path}{name}/" for path in paths for name in level.split(",")]
    return [f"{path}{take}.png" for path in paths for take in (1, 2)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (tree("train,test", "happy,sad"), "*/{expression}/*"),
        (tree("Training,PublicTest,val", "Ann,Bo"), "*/{person}/*"),
        (tree("train,test", "Ann,Bo", "happy,sad"), "*/{person}/{expression}/*"),
        (tree("faces", "P01,P02"), "*/{person}/*"),
        (tree("Ann,Bo", "photos"), "{person}/*/*"),
        (tree("生气,高兴", "P01,P02"), "{expression}/{person}/*"),
        (tree("0_Freude,1_Trauer", "Ann,Bo"), "{expression}/{person}/*"),
        (tree("Val,Dev"), "{person}/*"),
        (tree("Angela,Fearne,Sadie,Smiley"), "{person}/*"),
        (tree("Joy,April,May,Wednesday,Mr Young"), "{person}/*"),
        (tree("Happy,Joy,Ann", "neutral,smiling"), "{person}/{expression}/*"),
        (tree("Joy,Val"), "{person}/*"),
        (tree("Ira,Joy,Tom"), "{person}/*"),
        (tree("Doris_Day,Neil_Young", "happy,sad"), "{person}/{expression}/*"),
        (tree("Sunday", "happy,sad"), "{person}/{expression}/*"),
        (tree("Joy,Sorrow"), "{expression}/*"),
        (tree("s1,s2,007"), "{person}/*"),
        (tree("Ann", "happy,sad"), "{person}/{expression}/*"),
    ],
)
def test_folders_get_their_roles(names, expected):
    assert folder_labels(names, Problems("set"))[1] == expected


@pytest.mark.parametrize(
    "names",
    [
        tree("Ann,Bo", "001,002"),
        tree("Ann,Bo", "a,b"),
        tree("Saturday,Sunday", "happy,sad"),
        tree("Day one,Day two", "happy,sad"),
        tree("Young,Old"),
        tree("joy,other"),
        tree("Ann,Bo", "2024-01-05,2024-02-11"),
        tree("Ann,Bo", "indoor,outdoor"),
        tree("session 1,session 2", "Ann,Bo"),
        tree("happy,sad", "day1,day2"),
        tree("monday,tuesday"),
        tree("train,test"),
        tree("class of 99", "Ann,Bo"),
        tree("Oslo", "Ann,Bo") + tree("Lima", "Cy,Di"),
        tree("Ann,Bo", "happy,sad", "a,b"),
    ],
)
def test_unclear_folders_ask_for_a_pattern(names):
    with pytest.raises(ValueError, match=r'pattern=".*\{person\}'):
        folder_labels(names, Problems("set"))


def test_in_an_unknown_language_the_faces_tell_the_levels_apart(tmp_path):
    word = {"anger": "viha", "fear": "pelko", "happiness": "ilo", "P01": "Aino", "P02": "Eero", "P03": "Ulla"}
    write(tmp_path / "right", lambda i, p, e: f"{word[p]}/{word[e]}/{i}.png")
    assert set(fp.load_faces(tmp_path / "right").labels["person"]) == {"Aino", "Eero", "Ulla"}
    write(tmp_path / "swapped", lambda i, p, e: f"{word[e]}/{word[p]}/{i}.png")
    assert "they are not people" in refusal(tmp_path / "swapped")
    faces = fp.load_faces(tmp_path / "swapped", pattern="{expression}/{person}/*")
    assert set(faces.labels["person"]) == {"Aino", "Eero", "Ulla"}


@pytest.mark.parametrize(
    "name", [lambda i, p, e: f"{'甲乙'[i % 2]}/{e}/{i}.png", lambda i, p, e: f"{e[::-1]}/{i}.png"]
)
def test_folders_that_mix_the_same_faces_are_not_people(tmp_path, name):
    write(tmp_path, name)
    assert "they are not people" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("{person}_{expression}_*", ["Bo_sad_IMG_1.JPG", "in/Bo_sad_1.png", "Bo.png"], [["Bo", "sad"]]),
        (
            "{Subject}.{emotion}",
            ["subject01.wink", "subject02.sad.gif"],
            [["subject01", "wink"], ["subject02", "sad"]],
        ),
        ("*/?{person:3}{expression:2}S.jpg", ["AF01/AF01ANS.JPG", "AF01/AF01ANHL.JPG"], [["F01", "AN"]]),
        ("{person}/{person}_*", ["A_B/A_B_1.jpg", "A_B/C_1.jpg"], [["A_B"]]),
        ("{person}_????.jpg", ["Al_Gore_0001.jpg"], [["Al_Gore"]]),
        ("{person}\\(x)+*", ["Bo/(x)+1.png"], [["Bo"]]),
        ("{person}_{expression}_*", ["Bo_sad_1", "Mary_Ann_sad_1"], [["Bo", "sad"], ["Mary_Ann", "sad"]]),
    ],
)
def test_what_a_pattern_reads(text, names, rows):
    problems = Problems("set")
    assert Pattern(text).labels(names, problems).to_numpy().tolist() == rows
    assert not problems.found


def test_a_name_with_two_readings_is_not_guessed():
    Pattern("{person}_*").labels(["Bo_1.png", "Mary_Ann_1.png"], problems := Problems("set"))
    assert problems.found[0][0] == "Mary_Ann_1.png" and "Mary or Mary_Ann" in problems.found[0][1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("*/*", "names no label"),
        ("{person/*", "brace"),
        ("{a}{b}", "side by side"),
        ("{a}-*", "matches none"),
    ],
)
def test_a_bad_pattern_is_explained(tmp_path, text, cause):
    assert cause in refusal(write_folder(tmp_path), pattern=text)


def test_labels_in_names_need_a_pattern_and_the_rest_are_counted(tmp_path):
    names = write(tmp_path, "{p}_{e}_{i}.png")
    assert 'pattern="{person}_{expression}_*"' in refusal(tmp_path)
    pattern(0).save(tmp_path / "logo.png")
    faces = fp.load_faces(tmp_path, pattern="{person}_{expression}_*")
    assert labels_by_file(faces) == true_labels(names)
    assert faces.notes[-1].startswith("Left out 1,") and "logo.png" in faces.notes[-1]


def test_a_pattern_may_give_angles(tmp_path):
    write_folder(tmp_path, [f"{person} {yaw}.png" for person in "AB" for yaw in ("-15", "+30")])
    assert fp.load_faces(tmp_path, pattern="{person} {pan}").poses.tolist() == [[30], [-15]] * 2


@pytest.mark.parametrize(
    "name", ["labels (1).csv", "Labels.tsv", "labels.xlsx", "info/photos.xlsx", "list.txt"]
)
def test_a_table_is_found_under_any_name(tmp_path, name):
    names = write(tmp_path, lambda i, p, e: f"{('monday', 'tuesday')[i % 2]}/{i}.png")
    table = few().labels.set_axis(["Subject", "emotion"], axis=1).assign(**{"Image name": names})
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    if name.endswith("xlsx"):
        table.to_excel(path, startrow=2, index=False)
    else:
        table.to_csv(path, sep="," if name.endswith("csv") else "\t", index=False)
    faces = fp.load_faces(tmp_path)
    assert list(faces.labels) == ["person", "expression"]
    assert labels_by_file(faces) == true_labels(["../" * name.count("/") + photo for photo in names])


def test_a_workbook_keeps_text_as_text(tmp_path):
    folder = write_folder(tmp_path)
    expected = fp.load_faces(folder)
    with pd.ExcelWriter(folder / "labels.xlsx") as book:
        pd.DataFrame({"read me": ["first"]}).to_excel(book, sheet_name="About")
        expected.labels.assign(file=NAMES).to_excel(book, sheet_name="写真")
    assert fp.load_faces(folder / "labels.xlsx").checksum == expected.checksum
    (folder / "labels.xlsx").write_text("not a workbook")
    assert "not an Excel workbook" in refusal(folder)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"a.csv": labels_text(), "b.csv": labels_text()}, "b.csv: lists them with labels"),
        ({"train.csv": labels_text(NAMES[:3])}, "lists only 3 of the 8"),
        ({"scores.csv": labels_text().replace("person,expression", "a,b")}, "no column person"),
        ({"who.csv": labels_text().replace("file", "Datei")}, "column called 'file'"),
        ({"who.ods": "binary"}, "save it as .xlsx"),
    ],
)
def test_a_doubtful_table_is_asked_about(tmp_path, tables, cause):
    for name, text in tables.items():
        (write_folder(tmp_path) / name).write_text(text)
    assert cause in refusal(tmp_path)
    assert len(fp.load_faces(tmp_path, pattern="{person}/{expression}/*")) == 8


def test_other_tables_archives_and_empty_columns_are_named(tmp_path):
    (write_folder(tmp_path) / "ages.csv").write_text("person,age\n007,40\n")
    (tmp_path / "Cy.zip").write_text("more photos")
    notes = " ".join(fp.load_faces(tmp_path).notes)
    assert "ages.csv" in notes and "Cy.zip" in notes
    (tmp_path / "labels.csv").write_text(labels_text().replace("expression", "expression,remarks"))
    assert "empty or never vary: remarks" in " ".join(fp.load_faces(tmp_path).notes)
    (tmp_path / "labels.csv").write_text(labels_text().replace("expression", "mood,expression"))
    assert "nothing in its column 'expression'" in refusal(tmp_path)


def test_unusable_photos_are_skipped_only_on_request_and_said_whose(tmp_path):
    names = [
        f"{person}{take}.png" for person, takes in (("A", "123"), ("B", "12"), ("C", "12")) for take in takes
    ]
    rows = "".join(f"{name},{name[0]},{row}\n" for row, name in enumerate(names))
    (write_folder(tmp_path, names) / "labels.csv").write_text("file,person,yaw\n" + rows)
    (tmp_path / "A2.png").write_text("broken")
    (tmp_path / "B1.png").unlink()
    with pytest.raises(ValueError, match="skip_unusable=True") as error:
        fp.load_faces(tmp_path)
    assert pickle.loads(pickle.dumps(error.value)).problems["file"].tolist() == ["A2.png", "B1.png"]

    faces = fp.load_faces(tmp_path, skip_unusable=True)
    assert faces.files.tolist() == ["A1.png", "A3.png", "C1.png", "C2.png"]
    assert faces.poses.ravel().tolist() == [0, 2, 5, 6]
    assert np.abs(faces.images[2] - np.asarray(pattern(5)) / 255).mean() < 0.01
    assert "Left out 3 of 7" in faces.notes[-1] and "B (2 of 2), A (1 of 3)" in faces.notes[-1]
    assert faces.problems["person"].tolist() == list("ABB") and "only photo" in faces.problems["cause"][2]


def test_a_notebook_shows_a_refusal_without_a_traceback(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell(user_module=type(pd)("cell"))
    for call in ("load_faces", "load_photos"):
        assert not shell.run_cell(f"import facepaper as fp; fp.{call}('nowhere')").success
        (line,) = capsys.readouterr().out.splitlines()
        assert line.startswith("ValueError: There is no") and str(tmp_path / "nowhere") in line
