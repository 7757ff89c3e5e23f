"""The ranges in the lines that UWB modules print. Any other line, or a damaged one, has none."""


def dwm1001_ranges(line: bytes) -> "list[tuple[bytes, int]]":
    """Each peer's four hex digits and its range in mm, from the output of `lec` or `les`.

    The module may break off and start its line again. Then the last whole report counts.
    """
    pairs: list[tuple[bytes, bytes]] = []
    for report in line.split(b"DIST,")[1:]:  # the prompt may precede it
        fields = report.split(b",")
        count = int(fields[0]) if fields[0].isdigit() else 0
        # A position may follow.
        if len(fields) - 6 * count in (1, 6) and _millimetres(fields[6 * count].strip()) is not None:
            pairs = [(fields[at + 1], fields[at + 5]) for at in range(1, 1 + 6 * count, 6)]
    if b"DIST," not in line:
        for item in line.split():
            if b"]=" in item:
                peer = item[: item.rfind(b"[")][-4:]
                pairs = [pair for pair in pairs if pair[0] != peer] + [(peer, item.split(b"]=")[-1])]
    ranges = []
    for peer, metres in pairs:
        range_mm = _millimetres(metres.strip())
        if len(peer) == 4 and range_mm is not None:
            ranges.append((peer.upper(), range_mm))
    return ranges


def ryuw122_ranges(line: bytes) -> "list[tuple[bytes, int]]":
    """The tag's address and its range in mm, from `+ANCHOR_RCV=address,length,data,N cm[,rssi]`."""
    if not line.startswith(b"+ANCHOR_RCV="):
        return []
    fields = line[12:].split(b",", 2)
    if len(fields) < 3 or not fields[1].isdigit() or len(fields[1]) > 2:
        return []
    distance = fields[2][int(fields[1]) + 1 :].split(b",")[0].strip()  # the data may hold commas
    centimetres = distance[:-2].strip()
    if not (distance.endswith(b"cm") and centimetres.isdigit() and len(centimetres) < 7):
        return []
    return [(fields[0], 10 * int(centimetres))]


def _millimetres(metres: bytes) -> "int | None":
    """The module prints two decimals, and close up its range can fall just below zero."""
    negative = metres.startswith(b"-")
    parts = (metres[1:] if negative else metres).split(b".")
    if len(parts) != 2 or len(parts[0]) > 4 or len(parts[1]) != 2:
        return None
    if not (parts[0].isdigit() and parts[1].isdigit()):
        return None
    return 0 if negative else 1000 * int(parts[0]) + 10 * int(parts[1])
