"""What the dashboards know: param objects that work without a screen."""
