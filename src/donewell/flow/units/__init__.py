"""Which units of a plan are done. It is derived from checks and commits, and never taken on anyone's word."""
