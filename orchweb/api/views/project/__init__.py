"""What a project's admins set up."""
