"""From labelled readings to a gauge."""
