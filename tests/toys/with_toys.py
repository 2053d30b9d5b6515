"""The command line, with one more line in each of the lists that a contributor would add to."""

from howsure import _registry

_registry.ANALYSES["toys.analysis"] = "toys.analysis"

if __name__ == "__main__":
    from howsure._cli import main

    main()
