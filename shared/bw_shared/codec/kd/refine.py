"""The paper's refinement (section 5.3): split the worst subtree, and keep the best cut seen.

It evaluates densities in bytecode, so it is far slower than `encoder`. A tracking mote never imports it.
"""

from heapq import heappop, heappush

from bw_shared.codec.kd import max_log
from bw_shared.codec.kd.bandwidth import choose_narrowing
from bw_shared.codec.kd.cut import Cut
from bw_shared.codec.kd.density import Comparison
from bw_shared.codec.kd.divergence import divergence
from bw_shared.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.cloud import Cloud
    from bw_shared.codec.kd.cut import Branch
    from bw_shared.kernels import Kernels

MEASURES = ("max_log", "kl", "l1", "l2")
FLOOR_LOG = const(-10 << 14)  # the floor's mass is 2^-10
PRECISION_BITS = const(10)  # finer than `encoder`, whose rounding alone keeps the bound near 1 nat
PRICE_BITS = const(28)
_LEAST_NARROWING = const(2)  # a few values, however often repeated, would choose the widest kernel


class Refinement:
    """A sequence of cuts within `bits`. `errors[n]` and `information[n]`, both Q14, follow n splits.

    The error is against the sum of kernels, whose variance is the root's divided by 2^(`narrowing` / 2).
    By default that follows the data.
    """

    def __init__(
        self,
        cloud: "Cloud",
        bits: int,
        kernels: "Kernels",
        measure: str = "max_log",
        floor_log: int = FLOOR_LOG,
        resolution_bits: int = 0,
        precision_bits: int = PRECISION_BITS,
        narrowing: "int | None" = None,
    ) -> None:
        if measure not in MEASURES:
            raise ValueError("the measure must be one of " + ", ".join(MEASURES))
        if narrowing is None:
            narrowing = max(choose_narrowing(cloud, kernels), _LEAST_NARROWING)
        self.cut = Cut(cloud, bits, kernels, narrowing, resolution_bits, precision_bits)
        self._measure = measure
        self._floor_log = floor_log
        self._estimator: max_log.Estimator | None = None
        self._spreads: dict[Branch, max_log.Spread] = {}
        self._waiting: list[tuple[int, int, Branch]] = []
        self._stuck = 0  # the worst error among branches that cannot be split
        self._total = 0
        self.errors: list[int] = []
        self.information: list[int] = []
        self._record((self.cut.top,))

    def run(self, error: int = -1, components: int = 0, price: int = 0) -> int:
        """Refine until a rule is met or the bits run out. Returns the number of splits in the best cut.

        The rules are an `error` that is small enough, a number of `components`, and a `price`: the error,
        in Q28, that one bit is worth. The best cut has the least error, plus the price of its bits.
        """
        least = self._score(0, price)
        while self.errors[-1] > error and len(self.errors) != components:
            hope = self._stuck + ((price * self.information[-1]) >> PRICE_BITS)  # no later cut can beat this
            if hope >= least or not self._advance():
                break
            least = min(least, self._score(-1, price))
        del self.errors[self.cut.finish()[0] + 1 :]
        scores = [self._score(splits, price) for splits in range(len(self.errors))]
        return scores.index(min(scores))

    def bound(self, splits: int) -> max_log.Spread:
        return max_log.join([self._spread(leaf) for leaf in self._leaves(splits)])

    def estimate(self, splits: int) -> max_log.Spread:
        if self._estimator is None:
            self._estimator = max_log.Estimator(self.cut, self._floor_log)
        return self._estimator.estimate(self._leaves(splits))

    def _advance(self) -> bool:
        while self._waiting:
            entry = heappop(self._waiting)
            branch = entry[2]
            if not self.cut.refine(branch):
                heappush(self._waiting, entry)
                break
            if branch.children:
                self._total += entry[0]
                self._record(branch.children)
                return True
            self._stuck = max(self._stuck, -entry[0])
        return False

    def _record(self, branches: "tuple[Branch, ...]") -> None:
        for branch in branches:
            if self._measure == "max_log":
                error = self._spread(branch).max_log
            else:
                error = divergence(self.cut, branch, self._measure)
            self._total += error
            heappush(self._waiting, (-error, branch.node.start, branch))
        worst = max(self._stuck, -self._waiting[0][0])
        self.errors.append(worst if self._measure == "max_log" else self._total)
        self.information.append(self.cut.information)

    def _score(self, splits: int, price: int) -> int:
        return self.errors[splits] + ((price * self.information[splits]) >> PRICE_BITS)

    def _spread(self, branch: "Branch") -> max_log.Spread:
        if branch not in self._spreads:
            self._spreads[branch] = max_log.bound(Comparison(self.cut, branch, self._floor_log))
        return self._spreads[branch]

    def _leaves(self, splits: int) -> "list[Branch]":
        return [
            branch for branch in self.cut.branches(splits) if not branch.children or branch.rank >= splits
        ]
