"""Proofs look behind a green suite: do the tests really show that the change works?

A proof is a module here with `prove(case: Case) -> Judgement | None`, and a line in `PROOFS`. It
returns None when the change gives it nothing to prove. Proofs run one after another, since two runs of
one suite may share a port or a database, and only when no test blocks. The engine keeps the receipts.
"""

# name: the tier from which it runs
PROOFS: dict[str, int] = {"replay": 0, "red": 1, "coverage": 1, "criteria": 0, "mutations": 2}
NEVER_BLOCKING = {"mutations"}  # not worth the wait with --fail-fast, or once something blocks
