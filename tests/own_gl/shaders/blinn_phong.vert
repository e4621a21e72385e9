// The usual model, view and projection, with the camera in a uniform block.
layout(std140) uniform Camera {
    mat4 view;
    mat4 projection;
};
uniform mat4 model;
in vec4 position;
in vec3 normal;
out vec3 eye_position;
smooth out vec3 eye_normal;

void main() {
    mat4 model_view = view * model;
    eye_position = vec3(model_view * position);
    eye_normal = (vec4(normal, 0) * inverse(model_view)).xyz;
    gl_Position = projection * model_view * position;
}
