"""The operator's page. It reads sessions' folders and starts commands, and records nothing."""
