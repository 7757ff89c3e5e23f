"""The host side of field estimation."""
