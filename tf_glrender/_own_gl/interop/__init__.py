"""What `glr.interop` is made of."""
