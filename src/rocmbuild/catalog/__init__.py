"""Recipes and their graph."""
