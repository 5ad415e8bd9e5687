"""Pipelines, what they need of a device, devices, and structs for the host."""
