"""Everything over USB: planning, flashing and collecting."""
