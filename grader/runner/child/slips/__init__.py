"""Searches small edits of an answer for one that makes it right on the public cases."""
