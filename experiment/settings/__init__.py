"""The TOML files that users write: protocols and the rig."""
