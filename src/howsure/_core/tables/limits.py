"""How much the readers take. Past a limit they refuse, before memory runs out."""

TEXT_BYTES = 2 * 10**9  # one CSV or JSON file, which is held in memory while it is read
LINE_CHARACTERS = 20_000_000  # of a CSV file; cutting a line into fields takes far more memory
WORKBOOK_BYTES = 10**9  # unpacked
CELLS = 200_000_000  # of a sheet or of JSON records, where a small file can imply a vast table
COLUMNS = 100_000
JSON_DEPTH = 50
HEADER_ROWS = 200  # the header must be among this many first rows that are not empty
