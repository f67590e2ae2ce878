"""Frames out of rosbags, without ROS."""
