"""From image messages and files to Frames, and the choice of a fresh one."""
