"""Pages that connect orchweb to a team's other systems."""
