"""The untrusted side. It imports nothing of the package but the wire format."""
