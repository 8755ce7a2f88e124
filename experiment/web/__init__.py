"""The guarded local server, stylesheet and script helpers that gazelab's pages share."""
