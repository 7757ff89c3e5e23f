"""As much of an ESP32's Wi-Fi as ESP-NOW needs."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from beliefwire.virtual.standins import world
else:
    import world

_ALLOWED = {"channel": range(1, 14), "pm": range(3), "txpower": range(8, 85)}  # power in quarters of a dBm


class WLAN:
    IF_STA, IF_AP = 0, 1
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = 0, 1, 2

    def __init__(self, interface: int = IF_STA) -> None:
        if interface != WLAN.IF_STA:
            raise ValueError("only the station has a stand-in")
        self._board = world.board

    def active(self, on: "bool | None" = None) -> bool:
        wifi = self._board.wifi
        if on is not None:
            if wifi["active"] and not on:
                wifi.update(channel=1, pm=WLAN.PM_PERFORMANCE, txpower=20)
                self._board.restart_radio()
            wifi["active"] = bool(on)
        return bool(wifi["active"])

    def config(self, **settings: "Any") -> None:
        for key, value in settings.items():
            if key not in _ALLOWED:
                raise ValueError("unknown config param")
            if not self.active():
                raise OSError("Wifi Not Started")
            if (int(4 * value) if key == "txpower" else value) not in _ALLOWED[key]:
                raise OSError("Wifi Invalid Argument")
            self._board.wifi[key] = value
