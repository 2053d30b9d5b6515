"""From an evaluation and its plan to judged targets and claims, and prose with live numbers."""
