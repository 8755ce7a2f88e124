"""One module per command. Each has `main(args)`, and is imported only when it is called."""
