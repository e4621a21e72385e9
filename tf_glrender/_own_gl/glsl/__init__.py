"""Reads the declarations of users' shaders, and adapts their source to take tensors."""
