"""Resampling and matching. Pure: arrays in, arrays out."""
