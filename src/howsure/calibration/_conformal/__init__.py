"""Split conformal prediction: sets of classes, and intervals for a regression."""
