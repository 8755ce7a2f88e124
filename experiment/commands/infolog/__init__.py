"""`gazelab infolog`: one module for each of its commands."""
