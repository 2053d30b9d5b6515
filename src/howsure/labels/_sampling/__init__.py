"""Drawing the rows to label, and reporting on them."""
