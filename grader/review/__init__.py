"""The tutors' web page: shows the record, and saves their decisions in it."""
