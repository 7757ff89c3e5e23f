"""Turns costs into weights. A cost is minus log2 of a weight, in Q12."""

from bw_shared.compat import const, micropython, ptr16, ptr32

COST_BITS = const(12)


@micropython.viper
def weights_from_costs(
    priors: ptr32, costs: ptr32, power: int, count: int, exp_table: ptr16, weights: ptr32, total: ptr32
) -> int:
    """Weights for prior + power × cost, the greatest near 2^15, and their total. Returns the least cost."""
    least = 0x3FFFFFFF
    for index in range(count):
        cost = priors[index] + power * costs[index]
        weights[index] = cost
        if cost < least:
            least = cost
    running = 0
    for index in range(count):
        cost = weights[index] - least
        weight = 0
        if cost < 15 << COST_BITS:
            weight = exp_table[(cost >> 4) & 0xFF] >> (cost >> COST_BITS)
        weights[index] = weight
        running += weight
    total[0] = running
    return least
