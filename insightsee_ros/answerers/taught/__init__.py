"""The strategy `taught`. Each subfolder holds one sort of thing that `insightsee teach` can learn."""
