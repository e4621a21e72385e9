"""Users' shaders without GL: the `compute` engine, whose gradient also serves GL."""
