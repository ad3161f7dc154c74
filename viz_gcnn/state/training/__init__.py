"""The Training tab's state: `tab.TrainingState`, and the parts that it is composed of."""
