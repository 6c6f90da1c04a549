"""Builds graphs, drives the binaries and judges their results."""
