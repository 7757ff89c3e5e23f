"""Is there a second place that would give the same readings, and that the belief leaves out?"""

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.runs.fit import Finding
from beliefwire.tracking.fit.evidence import Beliefs, Flags, Site, distances_m

_MOST_AMBIGUOUS_SHARE = 0.25
_LEAST_SITE_RADIUS_M = 0.1
_REMEDY = "Keep three or more within reach, and move one well off the line through the others."


def check_site(site: Site) -> list[Finding]:
    if len(site.names) < 2 or site.radius_m >= _LEAST_SITE_RADIUS_M:
        return []
    text = (
        f"All anchors stand within {2000 * site.radius_m:.0f} mm of each other. Are their positions in "
        "degrees, or all alike? Give x_m and y_m in metres."
    )
    return [Finding("units", text)]


def check_twins(site: Site, beliefs: Beliefs, in_reach: Flags, noise: float) -> list[Finding]:
    """`in_reach` is by belief and anchor. Places whose readings differ by under `noise` look alike."""
    anchors_m, shares = site.anchors_m, in_reach / in_reach.sum(axis=1, keepdims=True)
    centres_m = shares @ anchors_m[:, :2]
    about_m = anchors_m[:, :2] - centres_m[:, None]
    normals = np.linalg.eigh(np.einsum("km,kmi,kmj->kij", shares, about_m, about_m))[1][..., 0]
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
        if look_alike(centres_m + aside_m, centres_m - aside_m).mean() <= _MOST_AMBIGUOUS_SHARE:
            return []
        text = (
            "The anchors that read stand in a line, and cannot tell its sides apart. The belief covers "
            f"both, so its mean lies between them. {_REMEDY}"
        )
        return [Finding("geometry", text, is_misfit=False)]
    count = int(np.median(in_reach[is_ambiguous].sum(axis=1)))
    why = f"only {count} read at once" if count < 3 else "seen from the target, they stand in a line"
    text = (
        f"For {is_ambiguous.mean():.0%} of the time the anchors cannot tell the track from its mirror image: "
        f"{why}. {_REMEDY}"
    )
    return [Finding("geometry", text)]
