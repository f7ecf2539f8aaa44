"""A table as an Excel workbook, with real dates and numbers, in constant memory."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format

from mopn.csv_text import distinct
from mopn.scene.rows import Cell

SHEET_ROWS = 2**20  # the most that Excel opens
DATE_WIDTH = 30  # characters; a date in a narrower column shows as ###
MIN_WIDTH = 10


class WorkbookTable:
    """Rows that do not fit on a sheet go on to the next. The file is written when it is closed."""

    def __init__(self, path: Path):
        self._path = path
        self._scratch = TemporaryDirectory(prefix="mopn-")
        options = {"constant_memory": True, "tmpdir": self._scratch.name, "use_zip64": True}
        self._book = Workbook(path, options)
        self._format = cache(lambda pattern: self._book.add_format({"num_format": pattern}))
        self._row = SHEET_ROWS

    def add(self, cells: Sequence[Cell]) -> None:
        if self._row == SHEET_ROWS:
            self._add_sheet(cells)
        for column, cell in enumerate(cells):
            if isinstance(cell.value, datetime):
                wall_time, shown = cell.value.replace(tzinfo=None), self._date_format(cell)
                self._sheet.write_datetime(self._row, column, wall_time, shown)
            elif isinstance(cell.value, str):
                self._write_text(column, cell.value)
            elif cell.value is not None:
                self._sheet.write_number(self._row, column, cell.rounded)
        self._row += 1

    def _add_sheet(self, cells: Sequence[Cell]) -> None:
        self._sheet, self._row = self._book.add_worksheet(), 0
        self._sheet.freeze_panes(1, 0)
        for column, heading in enumerate(distinct(cell.heading for cell in cells)):
            is_date = isinstance(cells[column].value, datetime)
            width = DATE_WIDTH if is_date else max(MIN_WIDTH, len(heading) + 2)
            self._sheet.set_column(column, column, width)
            self._write_text(column, heading)
        self._row = 1

    def _date_format(self, cell: Cell) -> Format:
        """A spreadsheet's dates have no zone, so the offset is shown as text after the time."""
        fraction = ".000" if cell.decimals else ""
        offset = f"{cell.value:%z}"
        return self._format(f'yyyy-mm-dd hh:mm:ss{fraction}" {offset[:3]}:{offset[3:5]}"')

    def _write_text(self, column: int, text: str) -> None:
        text = text.encode(errors="backslashreplace").decode()  # file names may not be UTF-8
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
            self._sheet.write_rich_string(self._row, column, "<", "r", text[2:])
        else:
            self._sheet.write_string(self._row, column, text)

    def close(self) -> None:
        with self._scratch:
            try:
                self._book.close()
            except FileCreateError as error:
                cause = error.args[0]
                raise OSError(cause.errno, cause.strerror, str(self._path)) from error
