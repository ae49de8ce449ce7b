"""Importing this registers the examples' tasks."""

from sluiceway.demo import billing, images, shop

__all__ = ["billing", "images", "shop"]
