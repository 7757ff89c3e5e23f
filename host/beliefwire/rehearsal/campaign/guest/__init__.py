"""The world of a fault campaign. These modules run on MicroPython, beside the stand-ins."""
