"""A `Document` for the terminal, or as HTML, PDF, Markdown or LaTeX."""
