"""One look for every figure, in colours that colour-blind readers can tell apart (Okabe and Ito)."""

from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, GREY = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#777777",
)  # fmt: skip
KIND = {"published": GREY, "recorded": ORANGE, "this run": BLUE}

_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": 90,
    "figure.figsize": (7.5, 3.4),
    "figure.titlesize": 11,
    "image.cmap": "gray",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # a user's label with two dollar signs stays text
    "axes.formatter.use_mathtext": False,
}


# A user's labels may be Chinese, which the default font cannot draw.
_FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")


def use_style() -> None:
    """Apply the look to every figure from now on."""
    installed = fontManager.get_font_names()
    mpl.rcParams.update({**_SETTINGS, "font.family": [font for font in _FONTS if font in installed]})
