"""One node's step, with mixtures multiplied out in full where a mote samples them."""

import numpy as np
from scipy.special import softmax

from beliefwire.api.mixture import Floats, Mixture
from beliefwire.reference.prediction import Moments

Link = list[tuple[float, Floats]]

_MOST_COMPONENTS = 2000
_APART_JUMPS = 6


def gaussian(mean: Floats, deviations: Floats) -> Mixture:
    return Mixture(np.ones(1), mean[None], np.diag(deviations**2)[None])


def across(mixture: Mixture, link: Link) -> Mixture:
    return blend(
        [Mixture(mixture.weights, mixture.means, mixture.covariances + np.diag(sd**2)) for _, sd in link],
        [weight for weight, _ in link],
    )


def blend(mixtures: list[Mixture], shares: list[float]) -> Mixture:
    weights = np.concatenate([share * each.weights for share, each in zip(shares, mixtures, strict=True)])
    return Mixture(
        weights / weights.sum(),
        np.concatenate([each.means for each in mixtures]),
        np.concatenate([each.covariances for each in mixtures]),
    )


def is_apart(one: Mixture, other: Mixture, jump: Floats) -> bool:
    first, second = Moments.of_mixture(one), Moments.of_mixture(other)
    deviations = np.sqrt(jump**2 + (first.covariance + second.covariance).diagonal())
    return bool((np.abs(first.mean - second.mean) > _APART_JUMPS * deviations).any())


def across_small_step(mixture: Mixture, link: Link) -> Mixture:
    return across(mixture, link[:1])


def agreeing(
    children: list[tuple[Mixture, Link]], centre: Floats, jump: Floats
) -> list[tuple[Mixture, Link]]:
    """Those not apart from the child that fewest are apart from. Of equals, the nearest the centre leads."""
    seen = [across_small_step(*child) for child in children]

    def rank(one: Mixture) -> tuple[int, float]:
        distance = np.abs(Moments.of_mixture(one).mean - centre).sum()
        return sum(is_apart(one, other, jump) for other in seen), distance

    return [
        child
        for child, one in zip(children, seen, strict=True)
        if not is_apart(one, min(seen, key=rank), jump)
    ]


def product(factors: list[Mixture]) -> Mixture:
    """Only the lightest of thousands of components are dropped."""
    first, *rest = factors
    log_weights, means, covariances = np.log(first.weights), first.means, first.covariances
    size = means.shape[1]
    for factor in rest:
        kept = np.argsort(-log_weights)[:_MOST_COMPONENTS]
        fits, means, covariances = _update(
            means[kept, None], covariances[kept, None], factor.means, factor.covariances
        )
        log_weights = (log_weights[kept, None] + np.log(factor.weights) + fits).ravel()
        means, covariances = means.reshape(-1, size), covariances.reshape(-1, size, size)
    kept = np.argsort(-log_weights)[:_MOST_COMPONENTS]
    return Mixture(softmax(log_weights[kept]), means[kept], covariances[kept])


def descend(parent: Mixture, evidence: Mixture, link: Link, count: int, rng: np.random.Generator) -> Floats:
    """Draws of a child, each given a draw of its parent, whose belief holds the child's evidence."""
    parents = parent.sample(count, rng)[:, None]
    fits, means, covariances = [], [], []
    for weight, deviations in link:
        fit, mean, covariance = _update(evidence.means, evidence.covariances, parents, np.diag(deviations**2))
        fits.append(fit + np.log(weight * evidence.weights))
        means.append(mean)
        covariances.append(covariance)
    log_weights = np.concatenate(fits, axis=1)
    chosen = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1)
    factors = np.linalg.cholesky(np.concatenate(covariances))[chosen]
    noise = (factors @ rng.standard_normal((count, factors.shape[1], 1)))[..., 0]
    return np.asarray(np.concatenate(means, axis=1)[np.arange(count), chosen] + noise)


def _update(mean: Floats, covariance: Floats, seen: Floats, noise: Floats) -> tuple[Floats, Floats, Floats]:
    """Kalman's: the log density of what was seen, up to a constant, and the new mean and covariance."""
    precision = np.linalg.inv(covariance + noise)
    error = (seen - mean)[..., None]
    scaled = precision @ error
    fit = (np.linalg.slogdet(precision)[1] - (error * scaled).sum(axis=(-2, -1))) / 2
    narrowed = covariance @ precision @ noise
    return fit, mean + (covariance @ scaled)[..., 0], (narrowed + narrowed.swapaxes(-1, -2)) / 2
