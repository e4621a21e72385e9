// Linear blend skinning, with integer joints that index an array of matrices.
const int JOINTS = 4;
uniform mat4 bones[JOINTS];
in vec3 position, normal;
in ivec2 joints;
in vec2 weights;
out vec3 skinned_normal, rest;

void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < joints.length(); i++) skin += weights[i] * bones[joints[i]];
    skin /= weights.x + weights.y;
    skinned_normal = transpose(inverse(mat3(skin))) * normal;
    rest = position;
    gl_Position = skin * vec4(position, 1);
}
