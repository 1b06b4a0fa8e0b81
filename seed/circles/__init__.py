"""Kin and heirs: appointing them, and inheriting a seed."""
