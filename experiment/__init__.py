"""The application: protocols, scenarios, the display, sessions, export and the commands."""
