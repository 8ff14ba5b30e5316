"""Posed expressions as action units, and each person's own way of making them."""

import numpy as np

from facepaper.rendering.head_model import head_model

# After the prototypes of the Facial Action Coding System. A name without a side moves both sides.
EXPRESSIONS: dict[str, dict[str, float]] = {
    "anger": {"browDown": 1.1, "eyeSquint": 0.45, "eyeWide": 0.3, "mouthPress": 0.3, "mouthShrugLower": 0.6,
              "mouthRollUpper": 0.4, "noseSneer": 0.4, "mouthFrown": 0.2},
    "disgust": {"noseSneer": 1.1, "mouthUpperUp": 0.65, "browDown": 0.5, "eyeSquint": 0.35, "mouthFrown": 0.4,
                "cheekSquint": 0.3},
    "fear": {"browInnerUp": 1.2, "browOuterUp": 0.25, "browDown": 0.25, "eyeWide": 0.7, "mouthStretch": 0.7,
             "mouthLowerDown": 0.3, "jawOpen": 0.12},
    "happiness": {"mouthSmile": 0.9, "cheekSquint": 0.5, "eyeSquint": 0.25, "mouthUpperUp": 0.45,
                  "mouthLowerDown": 0.35, "jawOpen": 0.1},
    "neutral": {},
    "sadness": {"browInnerUp": 1.1, "browDown": 0.35, "mouthFrown": 0.7, "mouthShrugLower": 0.35,
                "eyeBlink": 0.1},
    "surprise": {"browInnerUp": 1.2, "browOuterUp": 0.8, "eyeWide": 0.7, "jawOpen": 0.35, "mouthFunnel": 0.1},
}  # fmt: skip
_FULL = {
    unit: max(recipe.get(unit, 0) for recipe in EXPRESSIONS.values())
    for recipe in EXPRESSIONS.values()
    for unit in recipe
}
_STRONGEST = np.array(list(_FULL.values()))


def _stray(rng: np.random.Generator, spread: float) -> np.ndarray:
    """Small movements that belong to no expression, and leave the lips closed."""
    closed = [unit not in ("jawOpen", "mouthUpperUp", "mouthLowerDown", "mouthFunnel") for unit in _FULL]
    return closed * _STRONGEST * rng.normal(0, spread, len(_FULL))


def personal_style(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """For each expression, the strengths of the units as one person poses it.

    People are more or less expressive, favour some muscles, leave lesser parts of a prototype out, and mix in
    some of another expression.
    """
    prototypes = np.array([[recipe.get(unit, 0) for unit in _FULL] for recipe in EXPRESSIONS.values()])
    habit = rng.uniform(0.8, 1.25) * rng.lognormal(0, 0.15, len(_FULL))
    style = {}
    for name, prototype in zip(EXPRESSIONS, prototypes, strict=True):
        own = prototype * rng.lognormal(0, 0.2, len(_FULL))
        own[(rng.random(len(_FULL)) < 0.2) & (prototype < prototype.max())] = 0
        borrowed = rng.uniform(0, 0.35) * rng.choice(prototypes) * prototype.any()
        style[name] = habit * (own + borrowed) + _stray(rng, 0.06)
    return style


def one_take(rng: np.random.Generator, strengths: np.ndarray) -> dict[str, float]:
    """The action units of one photograph: weaker or stronger, a little lopsided, the gaze wandering."""
    strengths = strengths * rng.uniform(0.7, 1.2) * rng.lognormal(0, 0.15, len(_FULL)) + _stray(rng, 0.06)
    units = {}
    for unit, strength in zip(_FULL, strengths.clip(0, 1.25 * _STRONGEST), strict=True):
        if unit in head_model().units:
            units[unit] = strength
        else:
            lopsided = rng.normal(0, 0.1)
            units |= {f"{unit}Left": strength * (1 + lopsided), f"{unit}Right": strength * (1 - lopsided)}
    sideways, down = rng.normal(0, 0.06, 2)
    return units | {
        "eyeLookInLeft": sideways,
        "eyeLookOutRight": sideways,
        "eyeLookDownLeft": down,
        "eyeLookDownRight": down,
    }
