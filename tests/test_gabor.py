import numpy as np
import pytest
from skimage import color, data

import facepaper as fp


def equation_6(v, u, radius):
    """Typed from the paper, sharing nothing with the package."""
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    k, phi, sigma = np.pi / 2**v, np.pi * u / 6, np.pi
    wave = np.exp(1j * k * (np.cos(phi) * x + np.sin(phi) * y)) - np.exp(-(sigma**2) / 2)
    return k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2)) * wave


@pytest.fixture(scope="module")
def convolve():
    bank = {v: np.array([equation_6(v, u, 7 * 2**v) for u in range(6)]) for v in range(1, 6)}

    def direct(image, points):
        padded = np.pad(image.astype(float), 224, "symmetric")
        jets = np.empty((len(points), 5, 6))
        for p, (x, y) in enumerate(np.asarray(points) + 224):
            for v, kernels in bank.items():
                r = 7 * 2**v
                patch = padded[y - r : y + r + 1, x - r : x + r + 1][::-1, ::-1]
                jets[p, v - 1] = np.abs(np.tensordot(kernels, patch))
        return jets

    return direct


PHOTO = color.rgb2gray(data.astronaut())
IMAGES = {
    "photo": PHOTO[:256, 96:352],
    "large": np.tile(PHOTO, (2, 2))[:1001],
    "odd": PHOTO[:201, :333],
    "tiny": PHOTO[100:105, 200:203],
    "one cell": PHOTO[100:108, 200:208],
    "noise": np.random.default_rng(0).random((128, 96)),
    "ramp": np.add.outer(np.arange(128.0), np.arange(128.0)) / 256,
    "stripes": np.cos(2.4 * np.arange(128)) * np.ones((128, 1)),
    "uint8": (PHOTO[:128, :128] * 255).astype(np.uint8),
}


@pytest.mark.parametrize("name", IMAGES)
def test_jets_match_direct_convolution(name, convolve):
    image = IMAGES[name]
    corner = np.array(image.shape[::-1]) - 1
    points = np.vstack([np.random.default_rng(1).integers(0, corner + 1, (10, 2)), [0, 0], corner])
    expected = convolve(image, points)
    assert np.abs(fp.gabor_jets(image, points) - expected).max() < 1e-3 * expected.max()


def test_cropping_a_large_image_changes_nothing(convolve):
    for points in ([[500, 480], [531, 470]], [[1020, 995]]):
        expected = convolve(IMAGES["large"], points)
        assert np.abs(fp.gabor_jets(IMAGES["large"], points) - expected).max() < 1e-3 * expected.max()


def test_kernels_and_maps_follow_the_same_equation(convolve):
    np.testing.assert_allclose(fp.gabor_kernel(3, 2, radius=20), equation_6(3, 2, 20), atol=1e-15)
    image = PHOTO[60:130, 180:270]
    np.testing.assert_allclose(fp.gabor_maps(image)[:, :, 7, 80], convolve(image, [[80, 7]])[0], atol=1e-5)


def test_jets_ignore_brightness_and_scale_with_contrast():
    image, points = IMAGES["photo"], [[120, 100], [3, 250]]
    np.testing.assert_allclose(
        fp.gabor_jets(0.5 * image + 9, points), fp.gabor_jets(image, points) / 2, atol=1e-4
    )
    assert not fp.gabor_jets(np.full((64, 64), 0.7), [[5, 5]]).any()


def test_stacks_rounding_and_hidden_points():
    images = np.stack([PHOTO[:64, :64], PHOTO[100:164, 200:264]])
    jets = fp.gabor_jets(images, [[[9.6, 20.4], [np.nan, np.nan]], [[1, 2], [3, 4]]])
    np.testing.assert_allclose(jets[0, 0], fp.gabor_jets(images[0], [[10, 20]])[0], rtol=1e-5)
    np.testing.assert_allclose(jets[1], fp.gabor_jets(images[1], [[1, 2], [3, 4]]), rtol=1e-5)
    assert np.isnan(jets[0, 1]).all()
    assert np.isnan(fp.gabor_jets(IMAGES["odd"], [[np.nan, np.nan]])).all()


@pytest.mark.parametrize(
    ("image", "points", "message"),
    [
        (np.zeros((32, 16)), [[-1, 3]], "outside"),
        (np.zeros((32, 16)), [[16, 3]], "outside"),
        (np.zeros((32, 16)), [[np.inf, 3]], "outside"),
        (np.zeros((32, 32, 3)), [[1, 3]], "grey"),
        (np.zeros((32, 32)), [[1, 3, 4]], "shapes"),
        (np.where(np.eye(32, k=5), np.nan, 0), [[1, 3]], "NaN"),
    ],
)
def test_bad_input_is_refused(image, points, message):
    with pytest.raises(ValueError, match=message):
        fp.gabor_jets(image, points)
