"""A release: the kept rows, a reason for each dropped one, a datasheet and the evidence."""
