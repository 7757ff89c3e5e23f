"""Rounded readings and masked arrays."""

from itertools import product

import numpy as np
import pytest

import beliefwire


def decoded_deviations(samples, bounds, **options):
    mixture = beliefwire.decode(beliefwire.encode(samples, bounds=bounds, **options), bounds=bounds)
    offsets = mixture.means - mixture.weights @ mixture.means
    return np.sqrt(mixture.weights @ (offsets**2 + np.einsum("kii->ki", mixture.covariances)))


@pytest.mark.parametrize("method", ["compact", "kd"])
@pytest.mark.parametrize("dimensions", [1, 2, 3, 4])
def test_few_distinct_values_keep_their_spread(method, dimensions):
    rng, bounds = np.random.default_rng(dimensions), [(0, 50)] * dimensions
    for distinct, bits, is_weighted in product((2, 3, 5, 12), (32 * dimensions, 400), (False, True)):
        values = rng.normal(20, 2, (distinct, dimensions))
        samples = values[rng.integers(distinct, size=rng.choice([30, 250]))]
        weights = rng.exponential(size=len(samples)) ** 3 if is_weighted else None
        exact = np.sqrt(np.atleast_2d(np.cov(samples.T, aweights=weights, ddof=0)).diagonal())
        ratios = decoded_deviations(samples, bounds, bits=bits, weights=weights, method=method) / exact
        least = 0.95 if bits == 400 else 0.6  # the coarsest deviations are an octave apart
        assert least < ratios.min() <= ratios.max() < 1.3, (distinct, bits)


def test_a_constant_axis_gets_none_of_anothers_spread():
    samples = np.c_[np.resize([10, 20], 250), np.full(250, 7)]
    assert decoded_deviations(samples, [(0, 50)] * 2, bits=200)[1] < 1e-3


@pytest.mark.parametrize("rare", [1, 7])
def test_a_rare_value_among_very_many_keeps_its_share(rare):
    samples = np.r_[np.resize([20.0, 20.1], 12_000), [45.0] * rare]
    assert 0.9 < decoded_deviations(samples, [(0, 50)], bits=200)[0] / samples.std() < 1.3


@pytest.mark.parametrize("filler", [-9999, 1, np.nan])
def test_masked_samples_and_weights_are_left_out(filler):
    rng, box = np.random.default_rng(0), {"bounds": [(0, 50)] * 2}
    samples, weights = rng.normal(20, 2, (60, 2)), rng.random(60)
    mask = rng.random(samples.shape) < 0.2
    masked, kept = np.ma.array(np.where(mask, filler, samples), mask=mask), ~mask.any(axis=1)
    expected = beliefwire.encode(samples[kept], bits=128, weights=weights[kept], **box)
    for given in (masked, list(masked)):
        assert beliefwire.encode(given, bits=128, weights=weights, **box) == expected
    masked_weights = np.ma.array(np.where(kept, weights, filler), mask=~kept)
    assert beliefwire.encode(samples, bits=128, weights=masked_weights, **box) == expected
    assert beliefwire.encode_lossless(masked, **box) == beliefwire.encode_lossless(samples[kept], **box)
    ours, theirs = (beliefwire.refine_kd(each, components=2, **box) for each in (masked, samples[kept]))
    assert ours.best.message == theirs.best.message
    assert (beliefwire.decode(expected, **box).logpdf(masked).mask == ~kept).all()


def test_what_a_mask_leaves_unusable_is_refused():
    with pytest.raises(ValueError, match="every sample is masked"):
        beliefwire.encode(np.ma.masked_all(5), bits=64, bounds=(0, 1))
    with pytest.raises(ValueError, match="bounds must not be masked"):
        beliefwire.encode([0.5], bits=64, bounds=np.ma.array([0, 1], mask=[0, 1]))
    with pytest.raises(ValueError, match="sample 2 is outside"):
        beliefwire.encode(np.ma.array([9, 0.5, 7], mask=[1, 0, 0]), bits=64, bounds=(0, 1))
