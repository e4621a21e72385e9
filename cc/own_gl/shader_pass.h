// Runs users' shaders on the ops' dispatcher, with one draw or dispatch for each image.
#pragma once

#include "cc/own_gl/shader_job.h"

namespace glr::own_gl {

void shade(const Device& device, const ShaderJob& job);

}  // namespace glr::own_gl
