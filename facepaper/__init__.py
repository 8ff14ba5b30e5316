"""A reproducible companion to Zhou et al. (2009) and Zhao et al. (2006).

Names are imported on first use, which keeps ``import facepaper`` and ``facepaper --help`` quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Faces": "datasets.faces",
    "load_faces": "datasets.loading",
    "load_photos": "datasets.loading",
    "gabor_jets": "gabor",
    "gabor_kernel": "gabor",
    "gabor_maps": "gabor",
    "monomial_kernel": "kernels",
    "KernelPCA": "kpca",
    "NipalsPLS": "nipals",
    "Recognizer": "recognizer",
    "ImprovedRecognizer": "improved",
    "PersonCentredRecognizer": "improved",
    "cross_validate": "evaluation",
    "ASPCM": "aspcm",
    "CASPCM": "caspcm",
    "PoseRecognizer": "pose_recognizer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facepaper' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"facepaper.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
