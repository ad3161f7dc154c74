"""Tables as people save them, whatever they hold."""
