"""The `rounds` protocol, from a plain talk to a simulated world."""
