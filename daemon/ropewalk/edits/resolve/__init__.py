"""Finds the exact bytes that each part of a request means, and makes a plan of them."""
