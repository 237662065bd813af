"""Formatting of counts, lists, names and tables for messages."""

from collections.abc import Iterable, Sequence


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun` in the matching number, such as "1 row" or "1,200 classes"."""
    if count != 1:
        noun += "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}"


def format_list(items: Iterable[object], max_items: int = 12) -> str:
    """Join the first `max_items` items with commas, and append the number of omitted items."""
    texts = [str(item) for item in items]
    suffix = f" and {len(texts) - max_items:,} more" if len(texts) > max_items else ""
    return ", ".join(texts[:max_items]) + suffix


def format_name(name: str) -> str:
    """Return `name`, escaped if it contains line breaks or terminal control codes."""
    return name if name.isprintable() else repr(name)


def format_table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Return the lines of a table with the first column left-justified and the others right."""
    cells = [[format_name(str(cell)) for cell in row] for row in rows]
    name_width, *value_widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "  ".join([name.ljust(name_width), *map(str.rjust, values, value_widths, strict=True)])
        for name, *values in cells
    ]


def format_position(index: int) -> str:
    """Return the default name of the column at the 0-based `index`: "column 1" for 0."""
    return f"column {index + 1}"
