"""Names the partition that an ESP32 mounts as it boots."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from beliefwire.virtual.standins import world
else:
    import world


def __getattr__(name: str) -> object:
    if name != "bdev":
        raise AttributeError(name)
    return world.board.flash
