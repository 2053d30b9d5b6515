"""From a document to each format: terminal, HTML, Markdown, PDF and LaTeX."""
