"""The features of Boisvert (2015): where gaze went on one picture, and what was there."""
