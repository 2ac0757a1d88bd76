"""What the lab consists of: rubric, notebooks, checks and known mistakes."""
