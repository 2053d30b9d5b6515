"""A model judge's labels, corrected by a few from people."""
