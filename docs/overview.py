"""Draws the README's figure: ``python docs/overview.py``."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import facepaper as fp
from facepaper.plots.faces import draw_face
from facepaper.plots.style import KIND, use_style
from facepaper.rendering.camera import Light, portrait
from facepaper.rendering.head import random_head
from facepaper.verdicts import verdicts

use_style()
faces = fp.load_faces("rendered")
face = faces[faces.labels.query("person == 'P07' and expression == 'happiness'").index[0]]
figure, axes = plt.subplots(1, 4, figsize=(11, 2.7), width_ratios=(1, 1, 1, 1.35))
draw_face(axes[0], face.images[0], face.landmarks[0])
axes[1].imshow(fp.gabor_maps(face.images[0], (2,)).mean(axis=(0, 1)), cmap="magma")
draw_face(axes[2], portrait(random_head(2), (-35, 8, 0), Light())[0] / 255)
for ax, title in zip(axes, ("Landmarks (rendered face)", "Gabor magnitudes", "Head pose"), strict=False):
    ax.set_title(title)
    ax.set_axis_off()

claims = verdicts("Zhou")[:3]
for shift, kind, column in ((-0.2, "published", "published"), (0.2, "recorded", "measured")):
    bars = axes[3].barh(np.arange(3) + shift, claims[column], 0.4, color=KIND[kind], label=kind)
    axes[3].bar_label(bars, fmt="%.4g" if kind == "published" else "%.1f", padding=2, fontsize=9)
axes[3].set_yticks(range(3), ["identity", "expression", "expression,\nnew people"])
axes[3].set(title="Zhou 2009 on JAFFE", xlabel="accuracy (%)", xlim=(0, 118), ylim=(3.2, -0.5))
axes[3].legend(ncols=2, loc="lower left")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
