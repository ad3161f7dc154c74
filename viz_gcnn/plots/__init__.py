"""Engine results in, HoloViews or Bokeh objects out."""
