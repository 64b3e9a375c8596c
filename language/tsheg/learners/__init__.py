"""The learning machinery that several layers share."""
