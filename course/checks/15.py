"""The checks of notebook 15."""

from dataclasses import replace

from facepaper.notebook.exercises import exercise


@exercise("Two patterns of signs are as extreme as yours.", tolerance=1e-9)
def smallest_p():
    for people in (2, 5, 1, 6, 10):
        yield (people,), 0.5 ** (people - 1)


@exercise("A point is (x, y), and an image is indexed [y, x]. Round to the nearest pixel.")
def grey_features(pictured, rng):
    for count in (3, 1):
        few = pictured[rng.choice(len(pictured), count)]
        size = few.images.shape[:0:-1]
        pixels = rng.integers(size, size=few.landmarks.shape)  # the faces' own may lie on a tie, or outside
        few = replace(few, landmarks=(pixels + rng.uniform(-0.4, 0.4, pixels.shape)).clip(0))
        yield (few,), [[few.images[face, y, x] for x, y in pixels[face]] for face in range(count)]
