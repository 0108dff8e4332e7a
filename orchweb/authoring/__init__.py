"""What authors run on their own files, with no server, database or cloud."""
