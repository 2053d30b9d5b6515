"""A page as blocks of text, tables and charts that belong to no format."""
