"""The symptoms of a broken column. Each is a function of its history, and says how unusual it is."""
