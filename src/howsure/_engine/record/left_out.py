"""Reasons for which rows are set aside on purpose, and so are not lost."""

# Reasons for leaving rows out that follow from how the labels were got, which is told elsewhere.
NOT_DRAWN = "they were not drawn for labelling"
UNLABELLED = "they were drawn, but got no label"
JUDGED_ONLY = "they have no human label, and count only through the judge"
WITHOUT_LABEL = (NOT_DRAWN, UNLABELLED, JUDGED_ONLY)
VALIDATION_ROWS = "they are the validation rows"
OUT_OF_SCOPE = "they are out of scope, and count only for abstention and detection"
SET_ASIDE = (*WITHOUT_LABEL, VALIDATION_ROWS, OUT_OF_SCOPE)
