"""Lab Streaming Layer: gaze streams in, and markers out."""
