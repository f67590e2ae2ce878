"""A program that prints a spreadsheet's cells as JSON: for each sheet, its rows of texts and its merged ranges.

calamine allocates the whole rectangle up to a sheet's furthest cell, and aborts the process if it cannot.
So it runs in a process of its own, under a cap.
"""

import io
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_MEMORY_MEGABYTES = 1000


def main(path: Path) -> None:
    from python_calamine import CalamineWorkbook

    _cap_memory()
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    sheets = [
        ([_texts(row) for row in sheet.to_python(skip_empty_area=False)], sheet.merged_cell_ranges or [])
        for sheet in map(book.get_sheet_by_name, book.sheet_names)
    ]
    print(json.dumps(sheets))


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
