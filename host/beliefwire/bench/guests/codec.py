"""Serves the motes' encoder, which is much quicker on MicroPython's viper than in the host's Python."""

from array import array

from bw_shared.cloud import Cloud
from bw_shared.codec import message
from bw_shared.kernels import load_kernels

_KERNELS = load_kernels()


def encode(points: "list[int]", weights: "list[int]", bits: int, method: str) -> str:
    cloud = Cloud(array("i", points), array("i", weights), len(points) // len(weights))
    return message.encode(cloud, bits, method, _KERNELS).hex()
