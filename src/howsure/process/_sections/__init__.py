"""The current process, on the page."""
