"""The network with which pictures are searched by words."""
