"""d-KL's local update: the reference against the gradient, viper against that, ulab against viper."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from beliefwire.reference.codebook import dkl
from support.float32_ulab import import_with_float32_ulab

GUEST = Path(__file__).with_name("adapt_guest.py")
LOCAL = runpy.run_path(str(GUEST))
TOP = 2**15 - 1


@pytest.mark.parametrize("dof", [None, 5, 6])
def test_the_reference_descends_the_log_likelihood(dof):
    rng = np.random.default_rng(0)
    sample, book, shape = rng.normal(size=3), rng.normal(size=(4, 3)), 0.7**2 * np.eye(3)
    kernel = stats.multivariate_t(shape=shape, df=dof) if dof else stats.multivariate_normal(cov=shape)
    nudges = 1e-6 * np.eye(12).reshape(12, 4, 3)
    higher, lower = (np.log(kernel.pdf(sample - book - sign * nudges).mean(axis=1)) for sign in (1, -1))
    pulls = dkl.pulls(sample - book, dkl.Method(0.7, dof))
    assert (pulls[:, None] * (sample - book) / 0.7**2).ravel() == pytest.approx(
        (higher - lower) / 2e-6, abs=1e-7
    )


@pytest.mark.parametrize(("features", "dof"), [(1, 5), (2, 6), (2, 0), (7, 5), (8, 6), (8, 0)])
def test_viper_follows_the_reference(features, dof):
    rng = np.random.default_rng(features)
    book, points = (np.rint(rng.normal(16384, 1024, (count, features))).astype(int) for count in (10, 20))
    rate = round(2**14 * dkl.rate(0))
    moved = LOCAL["with_viper"](
        (16 * book + 8).ravel().tolist(), features, points.ravel().tolist(), 500, dof, rate
    )
    exact = dkl.adapt(1.0 * book, 1.0 * points, 0, dkl.Method(500, dof or None, batch=20))
    error = (np.reshape(moved, book.shape) - 8) / 16 - exact
    assert np.linalg.norm(error) < 0.03 * np.linalg.norm(exact - book)


def test_ulab_gives_vipers_bytes_on_real_ulab_and_under_float32(ulab, micropython):
    float32 = import_with_float32_ulab("bw_shared.kernels.ulab_adapt")
    with ulab.start(GUEST) as on_ulab, micropython.start(GUEST) as on_viper:
        for seed in range(48):
            rng = np.random.default_rng(seed)
            features, size, spread = seed % 8 + 1, [1, 10, 32][seed % 3], rng.choice([30, 1000, 10**6])
            book, points = (
                np.clip(rng.normal(16384, spread, count * features), 0, TOP).astype(int)
                for count in (size, 4)
            )
            book = 16 * book + rng.integers(16, size=len(book))
            dof, width = 6 - features % 2 if seed // 24 else 0, int(rng.choice([31, 275, 4096]))
            case = book.tolist(), features, points.tolist(), width, dof, int(rng.choice([4915, 70]))
            expected = on_viper.call("with_viper", *case)
            assert on_ulab.call("with_ulab", *case) == expected
            assert LOCAL["with_ulab"](*case, float32) == expected
