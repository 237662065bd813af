"""Opening and decoding of input files, and the limits on their size."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from netsim.errors import InputError

FilePath = str | os.PathLike[str]

MAX_CHARACTERS = 4_000_000_000
MAX_LINE_LENGTH = 4_000_000


def check_limit(count: int, limit: int, noun: str) -> None:
    """Raise `InputError` if `count` exceeds `limit`. `noun` names the items, in the plural."""
    if count > limit:
        raise InputError(f"there are more than {limit:,} {noun}, which is the limit.")


@contextmanager
def wrap_read_errors(path: FilePath) -> Iterator[Path]:
    """Yield `path` if it is a regular file, and prefix errors in the block with its name.

    I/O and decoding errors are re-raised as `InputError`.
    """
    file = Path(path).expanduser()
    try:
        if not file.is_file():
            raise InputError("not a regular file." if file.exists() else "no such file.")
        yield file
    except UnicodeError as error:
        raise InputError(
            f"{file}: cannot decode the text ({error}). Specify its encoding, as in --encoding "
            "cp1252 or utf-16-le. If it is not text, extract it or save it as CSV or xlsx."
        ) from None
    except InputError as error:
        raise type(error)(f"{file}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from None


def get_format_suffix(file: Path) -> str:
    """Return the extension that identifies the format of `file`: ".csv" for "DATA.CSV.gz"."""
    return Path(file.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(file: Path, encoding: str | None) -> Iterator[TextIO]:
    """Open a plain or gzipped text file, and skip any byte-order mark.

    If `encoding` is None, it is UTF-16 for a file with that byte-order mark, and otherwise UTF-8.
    """
    with gzip.open(file) if file.suffix.lower() == ".gz" else open(file, "rb") as stream:
        has_utf16_bom = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = io.TextIOWrapper(stream, encoding or ("utf-16" if has_utf16_bom else "utf-8"))
        except LookupError:
            raise InputError(f"--encoding {encoding!r} is not a known encoding.") from None
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text


def count_lines(file: Path, encoding: str | None, max_lines: int) -> int:
    """Count the lines of `file` in constant memory. Raise if it is binary or exceeds a limit."""
    check_limit(file.stat().st_size, MAX_CHARACTERS, "bytes")
    line_count = 0
    character_count = 0
    with open_text(file, encoding) as text:
        while block := text.read(MAX_LINE_LENGTH):
            rest_of_line = text.readline(MAX_LINE_LENGTH)
            if "\0" in block or "\0" in rest_of_line:
                raise UnicodeError("it contains NUL characters")
            check_limit(len(rest_of_line) + 1, MAX_LINE_LENGTH, "characters on one line")
            line_count += block.count("\n") + rest_of_line.count("\n")
            character_count += len(block) + len(rest_of_line)
            check_limit(line_count, max_lines, "lines")
            check_limit(character_count, MAX_CHARACTERS, "characters")
    return line_count
