"""A profile of what would keep the headline jobs from using many cores."""
