"""The driver of `tsheg build`."""
