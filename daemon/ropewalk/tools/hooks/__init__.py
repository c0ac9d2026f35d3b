"""Hosts that let us watch their tools but not replace them: Codex and Gemini CLI.

`codex.py` and `gemini.py` translate a host's events into the steps of `steps.py`.
"""
