"""Merchants' JSON Schemas: using them safely, and comparing their versions."""
