"""`espnow` keeps an entry for every address that it ever hears, in a dict that Python may not change."""

import struct

import uctypes

from bw_shared.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_IS_FIXED = const(2)  # of `mp_map_t`, which follows the dict's type pointer (py/obj.h, 1.23 to 1.29)


def clear_locked(table: "dict[Any, Any]") -> None:
    """`espnow` locks it again with the next address."""
    flags: Any = uctypes.bytearray_at(id(table) + struct.calcsize("P"), 1)
    flags[0] &= ~_IS_FIXED
    table.clear()
