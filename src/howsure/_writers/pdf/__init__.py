"""A document as a typeset PDF. Typst is given users' text as data, and never as source."""
