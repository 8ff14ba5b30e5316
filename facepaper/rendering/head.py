"""Random people."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from facepaper.rendering.head_model import head_model, vertex_normals
from facepaper.rendering.paint import Looks, random_looks

_SKIN_TONES = (0.4, 0.7, 0.77)  # reflectance of the three archetypes' skin


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    """One person with one expression."""

    vertices: np.ndarray
    """(vertices, 3) in the head model's frame."""
    looks: Looks

    def acting(self, units: Mapping[str, float]) -> "Head":
        """The same head with action units added, such as ``{"jawOpen": 0.4}``. Full strength is 1."""
        offsets = head_model().units
        if unknown := sorted(set(units) - set(offsets)):
            raise ValueError(f"Unknown action unit {unknown[0]!r}; choose from {', '.join(offsets)}.")
        return replace(self, vertices=self.vertices + sum(units[name] * offsets[name] for name in units))


def random_head(seed: int) -> Head:
    """A person with a neutral face. Even seeds give women and odd seeds men."""
    model, rng = head_model(), np.random.default_rng(seed)
    male = bool(seed % 2)
    sex, age = abs(male - rng.uniform(0, 0.25)), rng.uniform(0, 0.6)
    ancestry = rng.dirichlet([0.5, 0.5, 0.5])
    vertices = np.einsum("s,a,r,sarvx->vx", [1 - sex, sex], [1 - age, age], ancestry, model.archetypes)
    vertices += np.tensordot(rng.uniform(-0.25, 0.25, len(model.traits)), model.traits, axes=1)
    looks = random_looks(rng, male, tone=float(ancestry @ _SKIN_TONES) * rng.uniform(0.92, 1.08))
    return Head(vertices + looks.hair[:, None] * vertex_normals(vertices), looks)
