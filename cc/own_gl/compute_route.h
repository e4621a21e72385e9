// Runs a full-screen pass as a compute shader. Hopper cards run fragment shaders on a few of their
// units, and compute shaders on all of them. tf_glrender/_own_gl/glsl/compute_shader.py writes it.
#pragma once

#include "cc/own_gl/shader_inputs.h"

namespace glr::own_gl {

// What TF_GLRENDER_SHADE_ROUTE says now. Throws if it names no route.
Route chosen_route();

// Fills the first layers of each target, which are in the order of the job's outputs.
void dispatch(const ShaderJob& job, const UserProgram& program, const ShaderInputs& inputs,
              const std::vector<const gl::Target*>& targets, int images);

}  // namespace glr::own_gl
