"""What the review page and the live page share: the server, its guards, the style and the picture viewer."""
