"""These tests drive the Neovim at TEST_NEOVIM. `.ci/check-editor` installs one, and runs them."""

import os

collect_ignore_glob = [] if os.environ.get("TEST_NEOVIM") else ["test_*.py"]
