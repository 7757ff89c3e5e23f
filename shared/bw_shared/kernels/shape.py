"""Exact sums that give a part its shape. `rows` are a Cloud's, and `end` is their count times `stride`."""

from bw_shared.compat import const, micropython, ptr16, ptr32

LOW_BITS = const(15)  # a sum that may pass 31 bits is kept as a high and a low part
_LOW_MASK = const((1 << LOW_BITS) - 1)
BIAS = const((1 << 29) + (1 << 23))  # added to a signed entry, since arrays hold no negative number
WHITE_BITS = const(6)
_ONE = const(1 << WHITE_BITS)
_OUTLIER_BITS = const(WHITE_BITS + 3)  # a row 8 deviations out has no say in a bend


@micropython.viper
def sum_squared_weights(rows: ptr16, end: int, stride: int) -> int:
    """Half the sum, rounded down, which fits 30 bits."""
    total = row = 0
    while row < end:
        total += rows[row] * rows[row]
        row += stride
    return total >> 1


@micropython.viper
def sum_pair(rows: ptr16, end: int, stride: int, x_column: int, y_column: int, sums: ptr32) -> int:
    """Returns the sum of w. Stores those of w x and w y, then w x², w x y and w y² as high and low parts."""
    row = total = x_sum = y_sum = xx_high = xx_low = xy_high = xy_low = yy_high = yy_low = 0
    while row < end:
        weight = rows[row]
        x = rows[row + x_column]
        y = rows[row + y_column]
        total += weight
        x_sum += x * weight
        y_sum += y * weight
        term = x * x
        xx_high += (term >> LOW_BITS) * weight
        xx_low += (term & _LOW_MASK) * weight
        term = x * y
        xy_high += (term >> LOW_BITS) * weight
        xy_low += (term & _LOW_MASK) * weight
        term = y * y
        yy_high += (term >> LOW_BITS) * weight
        yy_low += (term & _LOW_MASK) * weight
        row += stride
    sums[0] = x_sum
    sums[1] = y_sum
    sums[2] = xx_high
    sums[3] = xx_low
    sums[4] = xy_high
    sums[5] = xy_low
    sums[6] = yy_high
    sums[7] = yy_low
    return total


@micropython.viper
def sum_bend(rows: ptr16, end: int, stride: int, sums: ptr32) -> int:
    """Returns the sum of w h v in Q6, and stores that of w h² in Q4, where h = u² - 1.

    u = (ux x + uy y - offset) >> shift, in Q6. `sums` comes with those four numbers, and then v's.
    """
    ux = sums[0] - BIAS
    uy = sums[1] - BIAS
    u_offset = sums[2] - BIAS
    u_shift = sums[3]
    vx = sums[4] - BIAS
    vy = sums[5] - BIAS
    v_offset = sums[6] - BIAS
    v_shift = sums[7]
    row = cross = square = 0
    while row < end:
        x = rows[row + 1]
        y = rows[row + 2]
        u = (x * ux + y * uy - u_offset) >> u_shift
        v = (x * vx + y * vy - v_offset) >> v_shift
        if not ((u + (1 << _OUTLIER_BITS)) | (v + (1 << _OUTLIER_BITS))) >> (_OUTLIER_BITS + 1):
            h = (u * u - (_ONE * _ONE - _ONE // 2)) >> WHITE_BITS
            weight = rows[row]
            cross += ((h * v + _ONE // 2) >> WHITE_BITS) * weight
            square += ((h * h + 2 * _ONE) >> (WHITE_BITS + 2)) * weight
        row += stride
    sums[0] = square
    return cross
