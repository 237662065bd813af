"""The column names and comments that identify an edge list."""

import re

from netsim.files.tables.notation import Row, is_number, normalize_name

_NODE_NOUN = r"(node|neuron|cell|root|ptroot|body)?(id|name)?"
_SOURCE_KEY = re.compile(
    rf"{_NODE_NOUN}(source|src|from|pre|presynaptic|origin|sender|sending|von|quelle)"
    rf"{_NODE_NOUN}|(node|neuron|id)[1a]"
)
_TARGET_KEY = re.compile(
    rf"{_NODE_NOUN}(target|dst|dest|destination|to|post|postsynaptic|receiver|receiving|nach|ziel)"
    rf"{_NODE_NOUN}|(node|neuron|id)[2b]"
)
WEIGHT_KEY = re.compile(
    r"weights?|w|value|strength|sign|gewicht|poids|peso"
    r"|synapses|syncount|count|nbr|numberof(connections|synapses)"
)
# The first line of a KONECT or SNAP file. A group matches only if the graph is undirected.
DIRECTION_COMMENT = re.compile(r"(?i)%\s*(?:(sym)|asym)\b|#\s*(?:(undirected)\b|directed graph)")


def find_endpoint_columns(cells: list[str]) -> tuple[int | None, int | None]:
    """Return the indices of the first cells that name a source and a target column."""
    keys = [normalize_name(cell.lstrip("#%")) for cell in cells]
    source_index = next((i for i, key in enumerate(keys) if _SOURCE_KEY.fullmatch(key)), None)
    target_index = next((i for i, key in enumerate(keys) if _TARGET_KEY.fullmatch(key)), None)
    return source_index, target_index


def is_edge_list(rows: list[Row], label_keys: frozenset[str]) -> bool:
    """Return whether the first `rows` of a file have the comment or header of an edge list.

    A header that contains one of `label_keys` belongs to a table.
    """
    if rows and DIRECTION_COMMENT.match(" ".join(rows[0][1])):
        return True
    for _, cells in rows:
        names = cells[1:] if cells[:1] == ["#"] else cells
        if find_endpoint_columns(names[:3]) in ((0, 1), (1, 2)):
            keys = set(map(normalize_name, cells))
            # Numeric "pre" and "post" columns without a weight are measurements.
            _, last_cells = rows[-1]
            has_pre_post_numbers = {"pre", "post"} <= keys and any(map(is_number, last_cells[1:2]))
            has_weight = any(map(WEIGHT_KEY.fullmatch, keys))
            return label_keys.isdisjoint(keys) and (has_weight or not has_pre_post_numbers)
    return False
