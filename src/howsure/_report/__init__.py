"""An evaluation as a document: the first screen, and the sections that every report has."""
