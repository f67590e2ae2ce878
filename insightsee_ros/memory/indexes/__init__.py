"""The index of a bag or of a folder, which a search makes in the user's cache and uses again."""
