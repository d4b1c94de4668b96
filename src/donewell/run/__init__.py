"""Drives a host through the steps from outside, one fresh process for each, inside the sandbox."""
