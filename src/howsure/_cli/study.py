"""`howsure study`: create a blinded study, collect its answers, and export them."""

import typer

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _study() -> None:
    """Run a blinded study with human raters, and analyse ratings."""
