// Follows the fragment shader, whose macros are in force, and so uses as few names as it can.
void main() {
  if (!$runs()) return;
  glrMain();
  if (!glrIsInside()) return;
  if (glrIsDiscarded) {
    $store_backgrounds
  } else {
    $store_outputs
  }
}
