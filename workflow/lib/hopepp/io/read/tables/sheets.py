"""Reader for the rows of a worksheet."""

import io
from collections.abc import Iterator
from typing import Any

lazy from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.tables.grid import Grid
from hopepp.io.read.tables.header import Row
from hopepp.runtime.messages import log


def read_sheet_grid(content: Content, key: str | None, flag: str = "--key") -> Grid:
    if content.is_zip:
        content.list_zip_members()
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
    sheets = {
        sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.name == key or sheet.visible == SheetVisibleEnum.Visible)
    }
    name = key or max(sheets, key=lambda name: sheets[name].height * sheets[name].width, default="")
    if name not in sheets:
        raise HopeppError(f"no sheet is named {name!r}; choose {flag} from {workbook.sheet_names}")
    if len(workbook.sheet_names) > 1:
        log.info("read sheet %r of %s; %s chooses another", name, workbook.sheet_names, flag)
    values: Any = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
    rows = [Row(line, list(map(_format_cell, cells))) for line, cells in enumerate(values, start=1)]
    rows = [row for row in rows if not row.cells[0].startswith("# ")]
    starts = (next(i for i, cell in enumerate(cells) if cell) for _, cells in rows if any(cells))
    margin = min(starts, default=0)

    def iter_rows(include_blank: bool = False) -> Iterator[Row]:
        if include_blank:
            return iter(rows)
        return (Row(line, cells[margin:]) for line, cells in rows if any(cells))

    return Grid(iter_rows)


def _format_cell(cell: object) -> str:
    is_whole = isinstance(cell, float) and cell.is_integer()
    if is_whole:
        return f"{cell:.0f}"
    return str(cell.value if isinstance(cell, CellError) else cell).strip()


def list_sheet_names(content: Content) -> list[str]:
    return CalamineWorkbook.from_filelike(io.BytesIO(content.data)).sheet_names
