"""The manual of 0.1.0 imports `receptive_field` from here. It belongs to `inspection`."""

from gcnn_engine.inspection.receptive import receptive_field

__all__ = ["receptive_field"]
