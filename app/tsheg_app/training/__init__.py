"""Drivers for `tsheg train --refiner` and `tsheg experiment`."""
