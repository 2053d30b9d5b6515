"""What the tasks share that count right, missed and invented things of several kinds."""
