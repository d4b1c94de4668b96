"""The text of a pull request, and the forges and trackers that receive it."""
