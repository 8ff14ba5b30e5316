"""Tell which level of folders holds people and which expressions, or else ask for a pattern."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import pdist, squareform

from facepaper.datasets.angles import estimate_poses
from facepaper.datasets.copies import copy_groups
from facepaper.datasets.faces import Faces
from facepaper.datasets.patterns import ask_for_pattern
from facepaper.datasets.problems import Problems, some


def _words(text: str) -> re.Pattern[str]:
    """Any of these as a whole word. Digits and underscores separate words."""
    return re.compile(rf"(?<![^\W\d_])({'|'.join(text.split())})(?![^\W\d_])", re.IGNORECASE)


_EXPRESSION = _words("""
    anger angry contempt(uous)? disgust(ed)? fear(ful)? happy happiness neutral sad(ness)? smil(e|es|ing)
    surpris(ed?|ing) afraid scared joy(ful)? calm glad frown(ing)? laugh(ing)? wink(ing)? serious normal
    sleepy bored confused cry(ing)? pain scream(ing)? nosmile unhappy sorrow rage ang dis fea hap neu sur
    wut wütend ärger ekel angst freude fröhlich glücklich trauer traurig überrasch(t|ung) lächeln
    col[eè]re d[eé]go[uû]t peur joie heureux neutre triste(sse|za|zza)? sourire
    enojo enojado ira asco miedo feliz felicidad alegr[ií]a neutr[oa] sor?presa sonrisa raiva nojo medo
    surpresa rabbia disgusto paura felice gioia boos blij verdrietig verrast neutraal
    гнев злость отвращение страх радость счастье грусть печаль удивление нейтраль\\w*
    生气 生氣 愤怒 厌恶 恐惧 害怕 高兴 开心 快乐 微笑 中性 平静 悲伤 伤心 难过 惊讶
    怒り 嫌悪 恐怖 恐れ 喜び 笑顔 幸福 無表情 真顔 悲しみ 驚き 분노 혐오 공포 기쁨 행복 중립 무표정 슬픔 놀람
""")
_SPLIT = _words(
    "train(ing|set)? test(ing|set)? (private|public)test val(id|idation)? dev eval gallery probes? holdout"
)
_WRAPPER = _words("faces? photos? images? imgs? pictures? pics data(sets?)? all raw originals? people set")
_NEITHER = _words("""
    (mon|tues|wednes|thurs|fri|satur|sun)day morning afternoon evening night days? weeks? sessions? takes?
    batch parts? folds? series cam(era)?s? phone webcam dcim groups? (19|20)\\d\\d[-_.]\\d\\d?[-_.]\\d\\d?
    (fe)?males? (wo)?m[ae]n boys girls young old adults? children left right front(al)? profile side up down
    indoors? outdoors? (sun)?glasses mask(ed)? real fake positive negative yes no true false
    originals? cropped aligned resized augmented raw edited backup copy copies new
""")
_ALSO_NAMES = _words("joy ira ang sur sunday day young man cam")


def _share(words: re.Pattern[str], level: pd.Series) -> float:
    """The share of folders with such a word, or 0 if those are people: Joy and Ira, not Day1 and Day2."""
    found = {name: match[0] for name in level.unique() if (match := words.search(name))}
    names = len(set(found.values())) == len(found) and all(
        word.istitle() and not re.search(r"\d", name) and not words.search(_ALSO_NAMES.sub("", name))
        for name, word in found.items()
    )
    return 0 if names else len(found) / level.nunique()


def holds_expressions(level: pd.Series) -> bool:
    """Whether most of these folders are called as expressions are. One person may be called Joy."""
    return _share(_EXPRESSION, level) > 0.5


def is_split(level: pd.Series) -> bool:
    """Whether the folders are train and test, or the like. Val and Dev alone are people."""
    return _share(_SPLIT, level) == 1 and _share(_words(r"train\w* \w*test\w* gallery"), level) > 0


def folder_labels(names: list[str], problems: Problems) -> tuple[pd.DataFrame, str]:
    """Labels indexed by file, and the pattern that the folders were taken to follow."""
    folders = {name: name.split("/")[:-1] for name in names}
    depth = Counter(map(len, folders.values())).most_common(1)[0][0]
    for name in names:
        if len(folders[name]) != depth:
            problems.add(name, f"is not {depth} folders deep as most photos are, so its labels are unclear")
            del folders[name]
    levels = pd.DataFrame(list(folders.values()), list(folders))
    try:
        roles = _roles(levels)
    except ValueError as doubt:
        raise ask_for_pattern(problems.source, str(doubt), levels.index[0]) from None
    pattern = "/".join([*(f"{{{roles[level]}}}" if level in roles else "*" for level in levels), "*"])
    return levels[list(roles)].rename(columns=roles).sort_index(axis=1, ascending=False), pattern


def _roles(levels: pd.DataFrame) -> dict[int, str]:
    """ "person" or "expression" for each level that holds labels. A ``ValueError`` gives the doubt."""

    def called(level: int) -> str:
        return f"the folders {some(levels[level].unique(), 3)}"

    single = [level for level in levels if levels[level].nunique() == 1]
    used = [level for level in levels if not is_split(levels[level])]
    used = [level for level in used if not (level in single and _share(_WRAPPER, levels[level]))]
    while len(used) > 2 and used[0] in single:  # a folder around the whole set
        used.pop(0)
    if not used:
        raise ValueError("the photos have no labels, as they are not in folders of people or expressions")
    if len(used) > 2:
        raise ValueError(f"the photos lie {levels.shape[1]} folders deep")
    likeliest = max(reversed(used), key=lambda level: _share(_EXPRESSION, levels[level]))
    known = holds_expressions(levels[likeliest])
    roles = dict(zip(used, ("person", "expression"), strict=False))
    if known:
        roles = {level: "expression" if level == likeliest else "person" for level in used}
    for level, role in roles.items():
        if known and role == "expression":
            continue
        if _share(_NEITHER, levels[level]) > 0.5:
            raise ValueError(f"{called(level)} seem to be neither people nor expressions")
        if role == "person" and not known and _share(_EXPRESSION, levels[level]) > 0.4:
            raise ValueError(f"{called(level)} could be people or expressions")
        if role == "expression":
            if levels[level].str.contains(r"\d|^[A-Za-z]$").mean() > 0.5:
                raise ValueError(f"{called(level)} could be expressions, sessions or people")
            if (levels.groupby(level)[used[0]].nunique() > 1).mean() < 0.5:
                raise ValueError(f"{called(level)} could be expressions or people: each occurs only once")
    return roles


def check_people(faces: Faces) -> None:
    """Names cannot tell every role, but faces can. Ask if the folders taken for people mix the same faces.

    That shows in two ways at once: sharing a folder makes photos no more alike, and most photos have a far
    closer match in another folder. A turn of the head hides both, so only frontal photos are compared.
    """
    if "person" not in faces.labels or faces.dense_landmarks is None:
        return
    yaw, pitch, _ = estimate_poses(faces.dense_landmarks).T
    frontal = (np.abs(yaw) < 10) & (np.abs(pitch - np.median(pitch)) < 10)
    rows = np.flatnonzero(frontal & ~pd.Series(copy_groups(faces)).duplicated().to_numpy())
    person = faces.labels["person"].to_numpy()
    rows = np.random.default_rng(0).permutation(rows)[:600]
    rows = rows[pd.Series(person[rows]).duplicated(keep=False).to_numpy()]
    if len(rows) < 12 or len(set(person[rows])) < 2:
        return
    looks = np.log(np.asarray(faces.images)[rows].reshape(-1, 32, 8, 32, 8).mean(axis=(2, 4)) + 0.04)
    looks -= gaussian_filter(looks, (0, 1.5, 1.5))  # with the next line, evens out the light
    looks /= np.sqrt(gaussian_filter(looks**2, (0, 2, 2)) + 1e-3)
    apart = squareform(pdist(looks.reshape(len(rows), -1), "cosine")) + np.diag(np.full(len(rows), np.nan))
    same = person[rows, None] == person[rows]
    own, others = np.where(same, apart, np.nan), np.where(same, np.nan, apart)
    no_more_alike = np.nanmean(own) > 0.9 * np.nanmean(apart)
    if no_more_alike and np.median(np.nanmin(others, axis=1) / np.nanmedian(own, axis=1)) < 0.6:
        doubt = f"the folders {some(pd.unique(person), 3)} hold the same faces, so they are not people"
        raise ask_for_pattern(faces.name, doubt, np.asarray(faces.files)[0])
