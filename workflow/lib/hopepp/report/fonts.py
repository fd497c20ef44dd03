"""Font fallback for user-provided text, which may be in any writing system."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from hopepp.runtime.messages import log

DEFAULT_FAMILY = "DejaVu Sans"


def fix_missing_glyphs(figure: Figure) -> None:
    """Assign fallback fonts to the text in `figure`, or code points where no font has a glyph."""
    # Each draw regenerates tick labels from the formatter, so replace them through the axis.
    for axis in (axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if any(map(_find_missing_characters, labels)):
            axis.set_ticks(axis.get_ticklocs(), list(map(_escape_missing_glyphs, labels)))
    for text in figure.findobj(Text):
        if missing := _find_missing_characters(text.get_text()):
            families = sorted(filter(None, set(map(_find_family, missing))))
            text.set(
                text=_escape_missing_glyphs(text.get_text()), family=[DEFAULT_FAMILY, *families]
            )
            text.set_fontweight("normal")  # Matplotlib logs a warning if a font has no bold face.


def _find_missing_characters(text: str) -> set[str]:
    font = font_manager.get_font(font_manager.findfont(DEFAULT_FAMILY))
    return {character for character in text if not font.get_char_index(ord(character))} - {"\n"}


def _escape_missing_glyphs(text: str) -> str:
    """Replace each character that no installed font has with its code point, as [U+XXXX]."""
    if unavailable := [x for x in _find_missing_characters(text) if not _find_family(x)]:
        _warn_missing_font()
    return text.translate({ord(x): f"[U+{ord(x):04X}]" for x in unavailable})


@cache
def _warn_missing_font() -> None:
    log.warning(
        "no installed font has all characters of the labels, so the figures show their code "
        "points; install a font that has them, such as Noto Sans CJK"
    )


@cache
def _find_family(character: str) -> str | None:
    if not character.isprintable():
        return None
    for entry in _list_fonts():
        if font_manager.get_font(entry.fname).get_char_index(ord(character)):
            return entry.name
    return None


@cache
def _list_fonts() -> list[font_manager.FontEntry]:
    """Return the system's upright fonts, sans-serif first. Matplotlib's cache may predate some."""
    manager, paths = font_manager.fontManager, set(font_manager.findSystemFonts())
    for path in sorted(paths - {entry.fname for entry in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # FreeType cannot scale bitmap fonts.
            manager.addfont(path)
    entries = [x for x in manager.ttflist if x.fname in paths and x.style == "normal"]
    return sorted(entries, key=lambda entry: ("Sans" not in entry.name, entry.name))
