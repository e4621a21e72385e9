// tf_glrender._native: the declarations, diagnostics and counters of the op library, for Python.

#include "cc/bind/python/module.h"

#include "cc/base/counters.h"
#include "cc/bind/adapters.h"
#include "cc/cuda/context.h"
#include "cc/gl/context.h"
#include "cc/gl/loader.h"
#include "cc/gl/threads.h"
#include "cc/op/engines.h"
#include "cc/op/lent_texts.h"
#include "cc/op/limits.h"
#include "cuda_kernels/mesh/scene/placed_meshes.h"

namespace glr::bind {
namespace {

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const py::handle type =
        error.code() == Code::kInvalidArgument ? PyExc_ValueError : PyExc_RuntimeError;
    const py::object exception = type(error.what());
    exception.attr("error_code") = static_cast<int>(error.code());
    py::set_error(type, exception);
  }
}

void define_operations(py::module_& module) {
  using namespace op;
  py::class_<TensorSpec>(module, "TensorSpec")
      .def_readonly("name", &TensorSpec::name)
      .def_readonly("axes", &TensorSpec::axes)
      .def_readonly("item", &TensorSpec::item)
      .def_readonly("list", &TensorSpec::list)
      .def_readonly("source", &TensorSpec::source)
      .def_property_readonly("dtype", [](const TensorSpec& spec) { return spec.type.name; })
      .def_property_readonly("stablehlo_type",
                             [](const TensorSpec& spec) { return spec.type.stablehlo_name; });
  py::class_<AttributeSpec>(module, "AttributeSpec")
      .def_readonly("name", &AttributeSpec::name)
      .def_readonly("choices", &AttributeSpec::choices)
      .def_readonly("is_list", &AttributeSpec::is_list)
      .def("check",
           [](const AttributeSpec& spec, const std::string& value) { split_value(spec, value); });
  py::class_<InputAxis>(module, "InputAxis")
      .def_readonly("input", &InputAxis::input)
      .def_readonly("axis", &InputAxis::axis);
  py::class_<Extent>(module, "Extent")
      .def_readonly("fixed", &Extent::fixed)
      .def_readonly("sources", &Extent::sources);
  py::class_<Signature>(module, "Signature")
      .def_readonly("name", &Signature::name)
      .def_readonly("function", &Signature::function)
      .def_readonly("inputs", &Signature::inputs)
      .def_readonly("outputs", &Signature::outputs)
      .def_readonly("attributes", &Signature::attributes)
      .def_readonly("lists", &Signature::lists)
      .def_readonly("is_stateful", &Signature::is_stateful)
      .def("infer_shapes", infer_shapes)
      .def("trace_extents", trace_extents);
  py::class_<Declaration>(module, "Declaration")
      .def("signature", &Declaration::signature, py::arg("lengths") = Lengths{1},
           py::return_value_policy::reference);
  module.def("declarations", declarations, py::return_value_policy::reference);
  module.attr("LONGEST_SIDE") = kLongestSide;
  module.attr("DEEPEST_SCENE") = kDeepestScene;
  module.attr("MOST_BLENDED_LAYERS") = mesh::kernels::kMostBlendedLayers;
  module.attr("MOST_DRAWN_CHANNELS") = kMostDrawnChannels;
  module.attr("MOST_SHADER_REGISTERS") = op::kMostShaderRegisters;
  module.attr("MOST_KEPT_SHADER_VALUES") = op::kMostKeptShaderValues;
  module.attr("DEEPEST_SHEETS") = kDeepestSheets;
  module.def("lend_text", lend_text);
  module.def("take_back_text", take_back_text);

  py::class_<Failures>(module, "Failures")
      .def_readonly("tensorflow", &Failures::tensorflow)
      .def_readonly("xla_cpu", &Failures::xla_cpu)
      .def_readonly("xla_gpu", &Failures::xla_gpu);
  module.def("registration_failures", registration_failures);
  module.def("can_find_determinism_flag", can_find_determinism_flag);
  module.def("can_find_tensorflow_stream", can_find_tensorflow_stream);
}

void define_devices(py::module_& module) {
  py::class_<gl::EglDevice>(module, "EglDevice")
      .def_readonly("index", &gl::EglDevice::index)
      .def_readonly("is_software", &gl::EglDevice::is_software)
      .def_readonly("cuda_ordinal", &gl::EglDevice::cuda_ordinal)
      .def("probe", gl::probe, WithoutGil());
  py::class_<cuda::GpuInfo>(module, "GpuInfo")
      .def_readonly("ordinal", &cuda::GpuInfo::ordinal)
      .def_readonly("name", &cuda::GpuInfo::name)
      .def_readonly("architecture", &cuda::GpuInfo::architecture);
  py::class_<op::EngineChoice>(module, "EngineChoice")
      .def_readonly("is_gl", &op::EngineChoice::is_gl)
      .def_readonly("reason", &op::EngineChoice::reason);
  module.def("choose_engine", op::choose_engine, WithoutGil());
  module.attr("HOST") = Device::kHost;
  module.def("list_egl_devices", gl::list_egl_devices, WithoutGil());
  module.def("egl_device_for", gl::egl_device_for, WithoutGil());
  module.def("shield_from_mesa_later", gl::shield_from_mesa_later);
  module.def("list_gpus", cuda::list_gpus, WithoutGil());
}

}  // namespace
}  // namespace glr::bind

PYBIND11_MODULE(_native, module) {
  using namespace glr;
  pybind11::register_local_exception_translator(bind::translate);
  gl::shield_mesa_from_global_llvm();  // For the contexts that users make themselves.
  bind::define_operations(module);
  bind::define_frameworks(module);
  bind::define_outline(module);
  bind::define_torch(module);
  bind::define_devices(module);
  bind::define_interop(module);
  module.def("read_counters", read_counters);
  module.def("release", gl::release, bind::WithoutGil());
  module.def("set_cache_budget", gl::set_cache_budget, bind::WithoutGil());
}
