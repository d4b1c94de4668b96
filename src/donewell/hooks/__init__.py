"""What a host calls: read the payload, call, answer."""
