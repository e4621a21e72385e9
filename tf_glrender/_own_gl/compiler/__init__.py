"""From GLSL to code for the native machine, and to the code of its gradient."""
