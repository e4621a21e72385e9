layout(location = 0) flat out int layer;

void main() {
  layer = gl_VertexID / 6;
  gl_Layer = layer;
  gl_Position = vec4(2 * quad_corner(gl_VertexID) - 1, 0, 1);
}
