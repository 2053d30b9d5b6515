"""A reader for each harness: its name as `TOOL`, `recognises(path)` and `read(path, retention)`."""
