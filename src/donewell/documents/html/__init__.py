"""Documents as self-contained pages, and back."""
