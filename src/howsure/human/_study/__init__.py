"""Running a blinded study: its description, its database, its server and its spreadsheets."""
