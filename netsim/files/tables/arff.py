"""Parsing of Weka's Attribute-Relation File Format (ARFF)."""

import re
import shlex
from collections.abc import Iterator

from netsim.errors import InputError
from netsim.files.tables.notation import Row, normalize_text

# An opening brace outside quotes and comments.
_UNQUOTED_BRACE = re.compile(r"""(?:'(?:\\.|[^'\\])*'|"[^"]*"|[^{'"%])*\{""")


def parse_header(lines: Iterator[tuple[int, str]]) -> tuple[list[str], dict[int, list[str]]]:
    """Consume numbered `lines` up to @data. Return the names, and the categories by column."""
    names: list[str] = []
    categories = {}
    for line_number, line in lines:
        keyword = line.lstrip().lower()
        if keyword.startswith("@attribute"):
            _, *tokens = _split_tokens(line_number, line)
            if _UNQUOTED_BRACE.match(line):
                categories[len(names)] = list(map(normalize_text, tokens[1:]))
            names += tokens[:1]
        elif names and keyword.startswith("@data"):
            return names, categories
    raise InputError("an ARFF file needs @attribute lines and then a @data line.")


def parse_rows(lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    """Yield the rows of the numbered `lines` that follow @data."""
    for line_number, line in lines:
        if "{" in line and _UNQUOTED_BRACE.match(line):
            raise InputError(
                f"line {line_number} is sparse or has an instance weight, which is not supported."
            )
        if "," in line and not any(character in line for character in "'\"%"):
            yield line_number, line.strip().split(",")
        else:
            yield line_number, _split_tokens(line_number, line)


def _split_tokens(line_number: int, line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace = ",{} \t\n"
    lexer.whitespace_split = True
    lexer.commenters = "%"
    lexer.escapedquotes = "'\""
    try:
        return [token.replace("\\%", "%") for token in lexer]  # Weka escapes % even in quotes.
    except ValueError as error:
        raise InputError(f"line {line_number}: {error}.") from None
