from cli.conftest import howsure, refused, rows, saved  # noqa: F401
from plans.conftest import plan, registered, run  # noqa: F401
