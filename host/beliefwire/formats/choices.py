"""Lets a word chosen from a list be typed in any letter case."""

from pydantic import BeforeValidator

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
AnyCaseUpper = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
