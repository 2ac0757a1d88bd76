"""Runs student code in a confined process and calls into it. It knows no lab."""
