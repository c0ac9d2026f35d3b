"""Finds a model's typical mistakes in new text, which would land exactly and do damage.

A slip is refused and named, never repaired. The same call lands if it quotes the refusal's token.
"""
