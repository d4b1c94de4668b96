"""Documents as self-contained pages, and back."""

from donewell.documents.html.converting import preview, to_html, to_markdown

__all__ = ["preview", "to_html", "to_markdown"]
