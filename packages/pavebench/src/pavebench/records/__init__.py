"""The typed records that pass between the layers."""
