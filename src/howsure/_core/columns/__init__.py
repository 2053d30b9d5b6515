"""A column of values from an array or a table, and the forms in which frameworks hand it over."""
