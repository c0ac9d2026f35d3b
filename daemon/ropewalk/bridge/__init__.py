"""The clients of the daemon. To start quickly, they import neither pygls nor lsprotocol."""
