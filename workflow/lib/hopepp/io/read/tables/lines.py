"""Tokenisation of text into rows of cells, with separator detection and comment skipping."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hopepp.errors import HopeppError
from hopepp.io.read.tables.header import SAMPLE_ROWS, NodeNames, Row

SEPARATORS = "\t;,|"  # In order of preference; the fallback is a space.
COMMENT = re.compile(r"\s*[#%]")
COMMENT_AMONG_HASHTAGS = re.compile(r"\s*(%|#(?!\w))")
HASHTAG_IN_SECOND_CELL = re.compile(r'(?!#\s)[^\t;,| ]+[\t;,| ] *"?#\w')
# Two names and decimal commas; or, as in KONECT's files, numbers with spaces and tabs.
SPACE_SEPARATED_LINE = re.compile(r"[^\s,;]+ +[^\s,;]+( +-?\d+(,\d+)?)+\s*|\d+ +\d+\s[-+\d\s.e]+")
KONECT_BANNER = re.compile(rb"% ?(a?sym|bip)[ \t]+\w+\s+(%.*\s+)*\d+[ \t]+\d")
MAX_SNIFF_LENGTH = 2000
QUOTED_CELL = re.compile(rb'"([^"]|"")*" *(\t|\n|$)')


@dataclass(frozen=True)
class Lines:
    """UTF-8 text with LF line endings, and its CSV dialect.

    A line that starts with a name in `nodes` is never a comment.
    """

    data: bytes
    separator: str
    comment: re.Pattern[str] = COMMENT
    nodes: NodeNames = ()
    is_quoted: bool = True

    @classmethod
    def sniff_dialect(cls, data: bytes, nodes: NodeNames) -> Lines:
        if declaration := re.match(
            rb'"?sep=([\t;,| ])"?[\t;,|]*(?=\n)', data, re.I
        ):  # Excel's hint.
            return cls(data[declaration.end() :], declaration[1].decode(), nodes=nodes)
        nonblank_lines = (line for line in _decode_lines(data) if line.strip())
        head = list(islice(nonblank_lines, 5 * SAMPLE_ROWS))
        has_hashtags = any(map(HASHTAG_IN_SECOND_CELL.match, head))
        comment = COMMENT_AMONG_HASHTAGS if has_hashtags else COMMENT
        body = (line for line in _decode_lines(data) if line.strip() and not comment.match(line))
        lines = list(islice(body, SAMPLE_ROWS))
        separator = " " if KONECT_BANNER.match(data) else _detect_separator(lines)
        if any(separator in line and line.strip() in nodes for line in lines if nodes):
            separator = "\t"  # A list of names that contain the separator.
        if separator == " " and lines and all("::" in line and " " not in line for line in lines):
            data, separator = data.replace(b"::", b"\t"), "\t"  # As in MovieLens.
        return cls(data, separator, comment, nodes, separator != "\t" or _has_quoted_cells(data))

    def iter_rows(self, include_blank: bool = False) -> Iterator[Row]:
        """Yield the non-comment rows, with whitespace stripped from each cell.

        Rows that contain only separators are skipped unless `include_blank`.
        """
        texts = ("\n" if self._is_comment(line) else line for line in _decode_lines(self.data))
        if self.separator == " ":
            texts = (line.replace("\t", " ").strip(" \n") + "\n" for line in texts)
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        reader = csv.reader(
            texts, delimiter=self.separator, quoting=quoting, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                stripped = [cell.strip(" \t") for cell in cells]
                if any(stripped) or (include_blank and len(cells) > 1):
                    yield Row(line, stripped)
                line = reader.line_num + 1
        except csv.Error as error:
            raise HopeppError(
                f"line {line}: a quotation mark is unmatched or a cell is too long ({error}); "
                'put the whole cell in quotes, and write "" for a quote inside it'
            ) from None

    def get_comments_above(self, line: int) -> list[str]:
        preceding_lines = islice(_decode_lines(self.data), line - 1)
        return [text.strip() for text in preceding_lines if self.comment.match(text)]

    def count_comments_below(self, line: int) -> int:
        return sum(map(self._is_comment, islice(_decode_lines(self.data), line, None)))

    def get_byte_offset(self, line: int) -> int:
        return sum(map(len, islice(io.BytesIO(self.data), line - 1)))

    def _is_comment(self, line: str) -> bool:
        return (
            bool(self.comment.match(line)) and split_line(line, self.separator)[0] not in self.nodes
        )


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True))


def _decode_lines(data: bytes) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(data))


def _has_quoted_cells(data: bytes) -> bool:
    """Return False for tab-separated text with literal quotation marks, such as BioGRID's."""
    if b'\t"' not in data or data.startswith(b'"') or b'\n"' in data:
        return True
    return all(QUOTED_CELL.match(data, match.start() + 1) for match in re.finditer(b'\t"', data))


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most lines, breaking ties by uniformity of width."""
    lines = [line[:MAX_SNIFF_LENGTH] for line in lines]
    candidates = [line for line in lines if not SPACE_SEPARATED_LINE.fullmatch(line)]

    def score_separator(separator: str) -> tuple[int, int]:
        widths = Counter(len(split_line(line, separator)) for line in candidates)
        del widths[1]
        return widths.total(), max(widths.values(), default=0)

    best = max(SEPARATORS, key=score_separator)
    n_split = score_separator(best)[0]
    is_last_line_split = bool(candidates) and len(split_line(lines[-1], best)) > 1
    return best if 2 * n_split + is_last_line_split > len(lines) else " "
