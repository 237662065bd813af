"""Reject misspelled and misplaced attributes, and let user-defined ones pass."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from netsim.descriptions.device import Device
from netsim.descriptions.laws import Law
from netsim.descriptions.link import Link
from netsim.descriptions.neurons import Neuron
from netsim.errors import InputError


class Correction(NamedTuple):
    """The `attribute` that netsim reads, and an example of its `usage`."""

    attribute: str
    usage: str


# By the word that a user may have meant.
EDGE_CORRECTIONS = {
    "weight": Correction("weight", "weight=..."),
    "law": Correction("law", "law=..."),
    "link": Correction("link", "link=..."),
    "device": Correction("device", "device=..."),
    "delay": Correction("link", "link=Link(delay=...)"),
    "loss": Correction("link", "link=Link(loss=...)"),
    "noise": Correction("link", "link=Link(noise=...)"),
}
NODE_CORRECTIONS = {"neuron": Correction("neuron", "neuron=...")}
ATTRIBUTE_BY_CLASS = {Law: "law", Link: "link", Device: "device", Neuron: "neuron"}
ALLOWED_SIMILAR_NAMES = {"height"}


def check_spelling(
    attribute_dicts: Sequence[Mapping[Any, Any]],
    corrections: Mapping[str, Correction],
    format_owner: Callable[[int], str],
) -> set[Any]:
    """Raise `InputError` for an attribute that resembles one of netsim's, if that is absent.

    `format_owner` names the node or edge for an index in `attribute_dicts`. Return the names of
    all attributes.
    """
    known_names = {correction.attribute for correction in corrections.values()}
    all_names = set[Any]().union(*attribute_dicts)
    if known_names.issuperset(all_names - {"held"}):
        return all_names
    for names in dict.fromkeys(map(tuple, attribute_dicts)):
        if known_names.issuperset(names):
            continue
        owner = next(index for index, other in enumerate(attribute_dicts) if tuple(other) == names)
        for name in names:
            if name in known_names or name in ALLOWED_SIMILAR_NAMES:
                continue
            correction = _find_correction(name, attribute_dicts[owner][name], corrections)
            if correction and correction.attribute in known_names.difference(names):
                raise InputError(
                    f"{format_owner(owner)}: unknown attribute {name!r}. "
                    f"Did you mean {correction.usage}?"
                )
    return all_names


def _find_correction(
    name: Any, value: Any, corrections: Mapping[str, Correction]
) -> Correction | None:
    """Return the correction that the type of `value` suggests, or else the spelling of `name`."""
    for value_class, attribute in ATTRIBUTE_BY_CLASS.items():
        if isinstance(value, value_class):
            return Correction(attribute, f"{attribute}=...")
    word = str(name).lower()
    matches = difflib.get_close_matches(word, corrections, n=1, cutoff=0.8)
    matches += [anagram for anagram in corrections if sorted(anagram) == sorted(word)]
    return corrections[matches[0]] if matches else None
