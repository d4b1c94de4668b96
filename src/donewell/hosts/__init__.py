"""The agent hosts that Donewell installs into."""
