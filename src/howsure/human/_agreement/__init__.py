"""How far raters agree: the coefficients, and who stands apart."""
