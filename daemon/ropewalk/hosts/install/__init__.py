"""Installing Ropewalk into agent hosts and editors, checking it, and taking it out again."""
