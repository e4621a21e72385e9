"""The Keras layers, which `tf_glrender.layers` publishes."""
