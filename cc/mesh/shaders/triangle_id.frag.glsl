#version 450 core

layout(location = 0) out uint drawn;

void main() {
  // 0 is the background.
  drawn = uint(gl_PrimitiveID) + 1u;
}
