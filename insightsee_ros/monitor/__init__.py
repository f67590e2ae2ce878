"""What goes on beside single requests: watches, records, and pictures of what was decided."""
