"""A blinded study: its description, its store, and the server that raters use."""
