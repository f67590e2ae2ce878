# What the launch file starts with: the best embedded model that can be fetched and run.
# For a robot, start from embedded.yaml, which names its model. docs/parameters.md lists every setting.
/**:
  ros__parameters:
    model: auto
