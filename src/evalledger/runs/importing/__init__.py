"""`log`: stores the samples that the readers found in files or rows.

A *log* is what a reader makes of one variant's results in one source. Start at `log.add`. Its `Importer`
names each log, matches it with the questions and runs on record, and hands what is new to a `Recorder`,
which the run writer uses too.
"""
