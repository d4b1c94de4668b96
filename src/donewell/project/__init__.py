"""The repository: git, config, processes, findings and the journal."""
