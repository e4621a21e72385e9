// Goes round a Shadertoy's source. shadertoy.py fills in each word that starts with a dollar sign.
#define HW_PERFORMANCE $performance
precision highp float;
precision highp int;
$uniforms
out vec4 glrColor;
$defines
#line $line
$source

void main() {
  glrColor = vec4(0.0);
  mainImage(glrColor, gl_FragCoord.xy);
}
