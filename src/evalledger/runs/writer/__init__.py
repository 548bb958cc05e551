"""`start_run`: stores samples one at a time, as a live loop obtains them.

Start at `writer.RunWriter`. `calls` checks each sample as it is given, `buffer` holds it, and `destination`
stores a piece of the buffer through the same `Recorder` as a file. Nothing here compares two scores.
"""
