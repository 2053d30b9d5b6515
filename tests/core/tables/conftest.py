import pytest
import xlsxwriter

from howsure._core.errors import InputError
from howsure._core.tables import read_table
from howsure._core.wording import speaking_to


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with speaking_to("command line"):
        yield


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, and returns its relative name."""

    def write(content, name="test.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def read(write):
    """Reads text or bytes as a file whose columns `y` and `p` are wanted."""

    def read(content, name="test.csv", *, names=("y", "p"), id=None):
        return read_table([write(content, name)], names=names, id=id)

    return read


@pytest.fixture
def workbook():
    """Writes sheets, each a list of rows, to book.xlsx."""

    def workbook(**sheets):
        with xlsxwriter.Workbook("book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for row, cells in enumerate(rows):
                    for at, cell in enumerate(cells):
                        if isinstance(cell, str) and cell.startswith("#"):
                            sheet.write_formula(row, at, "=1/0", None, cell)
                        else:
                            sheet.write(row, at, cell)
        return "book.xlsx"

    return workbook


@pytest.fixture(scope="session")
def cells():
    """A table's column as a list of text, with `None` where it is missing."""

    def cells(table, name):
        texts = table.column(name).texts()
        return [texts.levels[code] if code >= 0 else None for code in texts.codes]

    return cells


@pytest.fixture(scope="session")
def refusal():
    """The message with which a call is refused."""

    def refusal(call, *args, **keywords):
        with pytest.raises(InputError) as raised:
            call(*args, **keywords)
        return str(raised.value)

    return refusal
