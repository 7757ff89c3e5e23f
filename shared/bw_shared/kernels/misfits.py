"""How far each particle is from explaining a reading, and what that costs it. Only tracking loads these."""

from bw_shared.compat import const, micropython, ptr16, ptr32

ERROR_BITS = const(8)

_COST_BITS = const(12)  # as in weighing.py: viper sees only its own module's constants
_GRID_CENTRE = const(1 << 27)
_MAX_ERROR = const(32)


@micropython.viper
def measure_distances(
    points: ptr32,
    count: int,
    dimensions: int,
    grid_shift: int,
    mote_x_mm: int,
    mote_y_mm: int,
    height_mm: int,
    look_back: int,
    least_mm: int,
    distances_mm: ptr32,
) -> int:
    """From the mote to where each particle was `look_back` (Q10 s) ago, to one part in 8,000."""
    half = (1 << grid_shift) >> 1
    bits = 10
    while look_back >= 0x4000:
        look_back >>= 1
        bits -= 1
    for index in range(count):
        at = index * dimensions
        x = ((points[at] + half) >> grid_shift) - mote_x_mm
        y = ((points[at + 1] + half) >> grid_shift) - mote_y_mm
        if look_back:  # 2^11 grid units of velocity are 1 mm/s
            x -= (((points[at + 2] - _GRID_CENTRE + 0x400) >> 11) * look_back + (1 << bits >> 1)) >> bits
            y -= (((points[at + 3] - _GRID_CENTRE + 0x400) >> 11) * look_back + (1 << bits >> 1)) >> bits
        if x < 0:
            x = 0 - x
        if y < 0:
            y = 0 - y
        root = x + y + height_mm + 1
        shift = 0
        while root >> shift >= 0x8000:
            shift += 1
        rounding = (1 << shift) >> 1
        x = (x + rounding) >> shift
        y = (y + rounding) >> shift
        z = (height_mm + rounding) >> shift
        square = x * x + y * y + z * z
        root = ((root >> shift) * 3 + 3) >> 2  # within 30%, so three steps of Newton's method suffice
        root = (root + square // root + 1) >> 1
        root = (root + square // root + 1) >> 1
        root = ((root + square // root + 1) >> 1) << shift
        distances_mm[index] = root if root > least_mm else least_mm
    return 0


@micropython.viper
def measure_errors(
    distances_mm: ptr32,
    expected: ptr32,
    count: int,
    observed: int,
    nearer_width: int,
    nearer_growth: int,
    farther_width: int,
    farther_growth: int,
    tail_dof: int,
    misfits: ptr32,
    widths: ptr32,
) -> int:
    """Store tail_dof + e² (Q16) and the sum of both widths. Returns the least e, in Q8.

    The "nearer" side applies where the reading says that the target is nearer than the particle. Growths
    are per mm in Q14, at most 1.5.
    """
    least = _MAX_ERROR << ERROR_BITS
    for index in range(count):
        high = distances_mm[index] >> 14
        low = distances_mm[index] & 0x3FFF
        nearer = nearer_width + high * nearer_growth + ((low * nearer_growth) >> 14)
        width = farther_width + high * farther_growth + ((low * farther_growth) >> 14)
        widths[index] = (nearer >> 1) + (width >> 1) + 1
        error = observed - expected[index]
        if error < 0:
            error = 0 - error
            width = nearer
        while width >= 0x10000:
            width >>= 1
            error >>= 1
        if error >= width * _MAX_ERROR:
            error = _MAX_ERROR << ERROR_BITS
        else:
            error = (error << ERROR_BITS) // width
        if error < least:
            least = error
        misfits[index] = (tail_dof << 16) + error * error
    return least


@micropython.viper
def add_logs(totals: ptr32, values: ptr32, count: int, factor: int, log_table: ptr16) -> int:
    """Add `factor` (Q10, at most 16) times log2 of each value, in Q12."""
    for index in range(count):
        value = values[index]
        whole = 8
        while value >= 0x2000:
            value >>= 4
            whole += 4
        while value >= 0x200:
            value >>= 1
            whole += 1
        while value < 0x100:
            value <<= 1
            whole -= 1
        totals[index] += (((whole << _COST_BITS) + log_table[value - 0x100]) * factor) >> 10
    return 0
