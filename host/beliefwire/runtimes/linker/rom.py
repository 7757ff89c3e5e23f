"""Names that cost no heap: those of the built-in types' methods, which MicroPython has in ROM."""

_METHODS = (
    "append clear copy count difference discard endswith extend find fromkeys index insert intersection "
    "isalpha isdigit isdisjoint islower isspace issubset issuperset isupper items join keys lower lstrip "
    "popitem remove replace reverse rfind rindex rsplit rstrip setdefault sort startswith strip union update"
)
IN_ROM = frozenset(_METHODS.split())
