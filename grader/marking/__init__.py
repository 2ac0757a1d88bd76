"""Stage 4: runs the checks on a submission and turns their outcomes into points."""
