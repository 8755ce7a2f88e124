"""The simulated participant. It shares no code and no parameters with `classify`."""
