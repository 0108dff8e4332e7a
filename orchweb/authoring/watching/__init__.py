"""A project that an editor has open: its files change, in buffers and on the disk, and are checked again."""
