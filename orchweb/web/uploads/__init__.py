"""The files of a form. They travel back and forth in its hidden fields, so a refusal loses none.

1. `receiving` reads what a request brings, and `archives` what a zip holds.
2. `selection` chooses the files that are worth keeping, and says why of each of the others.
3. `placement` works out where each folder or loose file could belong among those already attached.
4. `changes` puts it there, or asks, and records how to undo that.

`attachments` is the result, and `packing` its form in a page.
"""
