"""Plan files: their registration, the decision log, targets and the write-up."""
