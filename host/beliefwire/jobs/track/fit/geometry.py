"""Is there a second place that would give the same readings, and that the belief leaves out?"""

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.jobs.track.fit.evidence import Beliefs, Flags, Site, distances_m
from beliefwire.jobs.track.settings import LINE_BREADTH
from beliefwire.results.fit import Finding

_MOST_AMBIGUOUS_SHARE = 0.25
_LEAST_SITE_RADIUS_M = 0.1
# A belief this much wider across the line than along it, and than the site, is two places and not one.
_SPLIT_RATIO, _SPLIT_RADII = 3.0, 0.2
_REMEDY = "Keep three or more within reach, and move one well off the line through the others."


def check_site(site: Site) -> list[Finding]:
    if len(site.names) < 2 or site.radius_m >= _LEAST_SITE_RADIUS_M:
        return []
    text = (
        f"All anchors stand within {2 * _LEAST_SITE_RADIUS_M:g} m of each other. Are their positions in "
        "degrees, or all alike? Give x_m and y_m in metres."
    )
    return [Finding("units", text)]


def check_twins(site: Site, beliefs: Beliefs, in_reach: Flags, noise: float) -> list[Finding]:
    """`in_reach` is by belief and anchor. Places whose readings differ by under `noise` look alike."""
    anchors_m, shares = site.anchors_m, in_reach / in_reach.sum(axis=1, keepdims=True)
    centres_m = shares @ anchors_m[:, :2]
    about_m = anchors_m[:, :2] - centres_m[:, None]
    extents_m2, directions = np.linalg.eigh(np.einsum("km,kmi,kmj->kij", shares, about_m, about_m))
    normals, is_thin = directions[..., 0], extents_m2[:, 0] <= LINE_BREADTH**2 * extents_m2[:, 1]
    away_m = beliefs.means_m - centres_m
    mirrored_m = beliefs.means_m - 2 * (away_m * normals).sum(axis=1, keepdims=True) * normals

    def expected(positions_m: Floats) -> Floats:
        return site.expected(distances_m(positions_m[:, None], anchors_m))

    def look_alike(first_m: Floats, second_m: Floats) -> Flags:
        return np.asarray((shares * (expected(first_m) - expected(second_m)) ** 2).sum(axis=1) < noise**2)

    def is_left_out(twins_m: Floats) -> Flags:
        return look_alike(beliefs.means_m, twins_m) & ~beliefs.hold(twins_m)

    is_ambiguous = is_left_out(mirrored_m) | is_left_out(centres_m - away_m)
    if is_ambiguous.mean() <= _MOST_AMBIGUOUS_SHARE:
        aside_m = site.radius_m * normals
        if (is_thin | look_alike(centres_m + aside_m, centres_m - aside_m)).mean() <= _MOST_AMBIGUOUS_SHARE:
            return []
        text = (
            "The anchors that read stand in a line, and cannot tell its sides apart. The belief covers "
            f"both the target and its mirror image, so the track runs between them. {_REMEDY}"
        )
        across_m2 = np.einsum("ki,kij,kj->k", normals, beliefs.covariances_m2, normals)
        along_m2 = beliefs.covariances_m2.trace(axis1=1, axis2=2) - across_m2
        is_split = across_m2 > np.maximum(_SPLIT_RATIO**2 * along_m2, (_SPLIT_RADII * site.radius_m) ** 2)
        return [Finding("geometry", text, is_misfit=bool(is_split.mean() > _MOST_AMBIGUOUS_SHARE))]
    count = int(np.median(in_reach[is_ambiguous].sum(axis=1)))
    why = f"only {count} read at once" if count < 3 else "seen from the target, they stand in a line"
    text = (
        f"For {is_ambiguous.mean():.0%} of the time the anchors cannot tell the track from its mirror image: "
        f"{why}. {_REMEDY}"
    )
    return [Finding("geometry", text)]
