"""Which model a role gets, what it costs, and whether a call may be sent."""
