"""What a commit would do to a stack that was deployed from an earlier one."""
