"""`insightsee live`: a page that shows what a running node is being asked."""
