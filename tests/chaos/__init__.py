"""Injects faults into a real install under load, and checks that no event is lost or doubled: `make chaos`."""
