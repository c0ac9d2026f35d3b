"""Recording what shell commands change: the requests, and the report to the agent."""
