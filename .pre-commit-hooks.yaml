- id: donewell
  name: Donewell gate
  description: Judges the whole change, from its base to the working tree.
  language: python
  entry: python -I -m donewell.cli.pre_commit
  args: [--ci]
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
