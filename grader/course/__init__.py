"""The course's record: decisions, grades and the results folder."""
