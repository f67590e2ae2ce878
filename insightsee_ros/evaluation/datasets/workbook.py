"""A program that prints a spreadsheet's cells as JSON: for each sheet, its rows of texts and its merged ranges.

calamine allocates the whole rectangle up to a sheet's furthest cell, and aborts the process if it cannot.
So it runs in a process of its own, under a cap.
"""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

MAX_MEMORY_MEGABYTES = 1000
_LITERAL = re.compile(r'"[^"]*"|\\.')  # in a format, a quoted % does not scale the number


def main(path: Path) -> None:
    from python_calamine import CalamineWorkbook

    _cap_memory()
    content = path.read_bytes()
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {
        sheet.name: ([_texts(row) for row in sheet.to_python(skip_empty_area=False)], sheet.merged_cell_ranges or [])
        for sheet in map(book.get_sheet_by_name, book.sheet_names)
    }
    with suppress(Exception):  # openpyxl reads .xlsx alone, and is stricter than calamine
        for name, row, column, text in _percentages(content):
            sheets[name][0][row][column] = text
    print(json.dumps(list(sheets.values())))


def _percentages(content: bytes) -> Iterator[tuple[str, int, int, str]]:
    """A typed 80% is stored as 0.8. Only the cell's format tells, and calamine gives no formats."""
    sys.modules["numpy"] = None  # type: ignore[assignment]  # optional to openpyxl; a thread a core would pass the cap
    from openpyxl import load_workbook

    for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()
        for cell in chain.from_iterable(sheet.rows):
            if type(cell.value) in (int, float) and "%" in _LITERAL.sub("", cell.number_format):
                yield sheet.title, cell.row - 1, cell.column - 1, f"{cell.value * 100:.12g}%"


def _cap_memory() -> None:
    with suppress(ImportError, ValueError):  # a system without such caps, or with a lower one
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_MEGABYTES * 10**6,) * 2)


def _texts(row: list[Any]) -> list[str]:
    if row.count("") == len(row):
        return []
    return [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
