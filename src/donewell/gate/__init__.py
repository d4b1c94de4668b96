"""Checks, proofs, tiers and receipts."""
