"""Compare the settings of a stored study with those of the current call."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from netsim.studies.encoding import to_canonical_json

FUNCTION_KEYS = {"name", "code", "defaults", "uses"}
"""The keys of a function's description."""
CODE_DIGEST_PATTERN = re.compile(r"(?<='code': ')[0-9a-f]{16}")
PICKLE_DIGEST_PATTERN = re.compile(r"\w+ [0-9a-f]{16}")
"""How release 0.1.0 described an arbitrary object."""


def iterate_differences(
    stored: Any, current: Any, path: str = "", *, compare_code: bool
) -> Iterator[str]:
    """Yield a message for each difference between two JSON descriptions of the setting `path`.

    With `compare_code=False`, digests that depend on the version of Python or of netsim are
    ignored.
    """
    if isinstance(stored, Mapping) and isinstance(current, Mapping):
        if not compare_code and stored.keys() == current.keys() == FUNCTION_KEYS:
            # The names in "uses" also depend on the bytecode, so only common ones are compared.
            current = {**current, "code": stored["code"], "uses": stored["uses"] | current["uses"]}
            stored = {**stored, "uses": current["uses"] | stored["uses"]}
        for key in {**stored, **current}:
            key_path = f"{path}.{key}".lstrip(".")
            yield from iterate_differences(
                stored.get(key), current.get(key), key_path, compare_code=compare_code
            )
    elif to_canonical_json(stored) == to_canonical_json(current):
        return
    elif isinstance(stored, list) and isinstance(current, list) and len(stored) == len(current):
        for index, (stored_item, current_item) in enumerate(zip(stored, current, strict=True)):
            yield from iterate_differences(
                stored_item, current_item, f"{path}[{index}]", compare_code=compare_code
            )
    elif compare_code or not _differs_only_in_digests(stored, current):
        previous = "not set" if stored is None else stored
        yield f"{path} was {previous!s:.80} and is now {current!s:.80}"


def _differs_only_in_digests(stored: Any, current: Any) -> bool:
    if not isinstance(stored, str) or not isinstance(current, str):
        return False
    if PICKLE_DIGEST_PATTERN.fullmatch(stored):
        return stored.split()[0] == current.partition(" ")[0]
    # Functions with equal descriptions are numbered in a sweep's values, and so become text.
    return CODE_DIGEST_PATTERN.sub("", stored) == CODE_DIGEST_PATTERN.sub("", current)
