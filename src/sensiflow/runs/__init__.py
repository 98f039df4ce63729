"""Audit, gate and backfill, whole, with no Prefect."""
