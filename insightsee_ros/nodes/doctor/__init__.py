"""The checks of `insightsee doctor`. Only `cameras` needs ROS."""
