"""Runs each analysis in a worker process, which is ended if it takes too much time or memory.

Grammars are C code that some texts crash or send into a loop, and a regular expression or
`compile` cannot be interrupted. Only a process can be stopped whatever it is doing.
"""
