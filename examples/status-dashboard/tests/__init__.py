"""The status dashboard's tests."""
