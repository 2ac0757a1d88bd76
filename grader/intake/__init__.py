"""Stage 1: from the files that an instructor brings to students and their code."""
