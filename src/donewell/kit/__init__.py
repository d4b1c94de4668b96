"""Skills, roles and briefs in Markdown: one source for every host."""
