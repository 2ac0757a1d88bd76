"""Loads a lab from its folder: master, rubric, checks and known mistakes."""
