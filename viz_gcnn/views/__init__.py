"""The dashboards: widgets and layout, tied to their state."""
