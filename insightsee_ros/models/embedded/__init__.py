"""A llama.cpp server in a child process, and the files that it runs."""
