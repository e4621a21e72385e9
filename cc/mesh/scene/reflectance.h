// Integrates a PbrMaterial's lobes, once in a process.
#pragma once

#include "cuda_kernels/mesh/lighting/surroundings.h"

namespace glr::mesh {

const kernels::ReflectanceTable& reflectance_table();

}  // namespace glr::mesh
