"""Asks Variantry which variant a case gets, and reports how the case ended."""

from variantry_client.client import Assignment, Client, Outcome
from variantry_client.errors import Refused, Unavailable, VariantryError

__all__ = ["Assignment", "Client", "Outcome", "Refused", "Unavailable", "VariantryError"]
