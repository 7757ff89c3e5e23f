"""A cut through a KD-tree, sent coarse to fine (Ihler, Fisher and Willsky, section 5).

docs/messages.md specifies the format. `refine` has the paper's other measures and stopping rules.
"""

from bw_shared.codec.kd.encoder import encode
from bw_shared.codec.kd.reader import decode

__all__ = ["decode", "encode"]
