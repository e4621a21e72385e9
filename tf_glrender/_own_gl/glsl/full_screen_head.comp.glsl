// Goes in front of a fragment shader that runs as a compute shader. compute_shader.py fills in each
// word that starts with a dollar sign. A user's uniform block may be named glr_ and any word.
#version $version core
$defines
#define GLR_COMPUTE_SHADER 1

layout(local_size_x = 16, local_size_y = 8) in;
$quads

$images
uniform uvec4 glrBackgrounds[$count];  // As bits.

ivec2 glrPixel = ivec2(gl_GlobalInvocationID.xy);
ivec2 glrSize = imageSize(glrImage0);
vec4 glrFragCoord = vec4(vec2(glrPixel) + 0.5, 0.5, 1.0);
vec2 glrUv = glrFragCoord.xy / vec2(glrSize);
bool glrIsDiscarded = false;

bool glrIsInside() { return all(lessThan(glrPixel, glrSize)); }

// At an odd size, the threads just beyond the image complete the quads that derivatives need.
bool glrIsInQuad() { return all(lessThan(glrPixel, (glrSize + 1) / 2 * 2)); }
