# The embedded model with the strategy that spends its time where there is doubt. docs/strategies.md compares them.
/**:
  ros__parameters:
    model: smolvlm-500m
    strategy: adaptive
