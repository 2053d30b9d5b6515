"""Writing an Excel workbook in which users' text stays text. The only importer of XlsxWriter."""

from typing import Any, BinaryIO

MOST_CELL_CHARACTERS = 32_767


def new_workbook(content: BinaryIO) -> Any:
    """Closing it fills `content`. It needs no temporary file."""
    import xlsxwriter  # type: ignore[import-untyped]

    return xlsxwriter.Workbook(content, {"in_memory": True})


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """A cell of an XlsxWriter sheet that is no formula, link, number or markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # Such a string would be copied into the file unescaped; its pieces are escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
