"""The status dashboard's server."""
