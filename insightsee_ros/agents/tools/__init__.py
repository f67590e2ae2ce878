"""The agents' tools: reading text with OCR, locating things with the detector, and looking closer."""
