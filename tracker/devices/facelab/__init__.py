"""Seeing Machines faceLAB."""
