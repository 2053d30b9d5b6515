"""From measures to intervals, tests and verdicts. Nothing here knows a particular metric."""
