"""An evaluation becomes a document, and the document a page. Nothing is computed here."""
