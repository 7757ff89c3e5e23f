"""What `esp32` tells of the memory that Wi-Fi and MicroPython's heap both grow into."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from beliefwire.virtual.standins import world
else:
    import world

HEAP_DATA = 1 << 2
_INTERNAL = 1 << 11
_PSRAM_BYTES = 2 << 20


def idf_heap_info(capabilities: int) -> "list[tuple[int, int, int, int]]":
    """Each region's size, free bytes, largest free block and least free bytes. The last is PSRAM."""
    free_bytes = world.board.idf_heap_bytes
    regions_bytes = [free_bytes // 4, free_bytes - free_bytes // 4]
    if not capabilities & _INTERNAL:
        regions_bytes.append(_PSRAM_BYTES)
    return [(2 * each, each, each // 2, each // 3) for each in regions_bytes]
