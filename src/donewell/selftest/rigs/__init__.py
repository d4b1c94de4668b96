"""What the self-tests and the test suite run against: a scripted model, a walled-in host, and trackers."""
