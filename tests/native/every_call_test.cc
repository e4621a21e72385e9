// Makes each EGL, GL and CUDA call of each route fail in turn.

#include <unistd.h>

#include <cstdlib>
#include <set>

#include "cc/gl/context.h"
#include "cc/gl/objects.h"
#include "cc/own_gl/egl_frames.h"
#include "cc/own_gl/egl_images.h"
#include "cc/own_gl/shared_buffer.h"
#include "cc/own_gl/user_drawing.h"
#include "tests/native/caller.h"
#include "tests/native/fixture.h"
#include "tests/native/own_gl.h"
#include "tests/native/stage.h"
#include "tests/native/strokes.h"
// Last, because it turns the name of the fake's entry point into a macro.
#include <glad/egl.h>

namespace glr::testing {
namespace {

using Names = std::set<std::string>;
using Route = std::function<std::vector<Array>()>;

// A cache budget with which three images of 16 x 16 take two slices.
constexpr int64_t kTwoSlices = 2 * 2 * (16 * 16 * 12 + 60);

thread_local bool is_users_code = false;

// A GL call that fails does nothing but set the error flag.
template <auto& pointer, class Function = std::remove_reference_t<decltype(pointer)>>
struct Failing;

template <auto& pointer, class Result, class... Parameters>
struct Failing<pointer, Result (*)(Parameters...)> {
  static inline Result (*real)(Parameters...);
  static inline const char* name;

  static Result call(Parameters... arguments) {
    const int code = is_users_code ? 0 : fake_fault(name);
    if (code == 0) return real(arguments...);
    fake_egl_raise_gl_error(code);
    return Result();
  }

  static void install(const char* own_name) {
    name = own_name;
    if (pointer != call) real = std::exchange(pointer, call);
  }
};

// Returns their names. Those that only free, wait or report cannot fail.
Names make_gl_calls_fallible() {
  Names names;
  const auto can_fail = [](std::string_view name) {
    return name.rfind("glDelete", 0) != 0 && name != "glGetError" && name != "glFinish";
  };
#define X(function) \
  if (can_fail(#function)) Failing<function>::install(#function), names.insert(#function);
#include "gl_calls.inc"
#undef X
  return names;
}

// Users' code is theirs to check, so its calls never fail here.
std::function<void()> as_user(std::function<void()> code) {
  return [code] {
    is_users_code = true;
    code();
    is_users_code = false;
  };
}

std::vector<Array> draw_and_leave_things_open(const Device& device) {
  const std::vector<Array> inputs = clearing_inputs({1, 2, 3, 4});
  own_gl::set_draw_handler([](const own_gl::DrawRequest& request) {
    as_user([&] {
      clear_to_buffer(request);
      static GLfloat feedback[4];
      glFeedbackBuffer(4, GL_2D, feedback);
      glRenderMode(GL_FEEDBACK);
      glPushMatrix();
      glNewList(1, GL_COMPILE);
    })();
  });
  // An undoing call that is made to fail leaves its state behind, for the next job to undo.
  own_gl::call_for_user(device.ordinal, [] {});
  return run("GlFunction", device, inputs);
}

std::vector<Array> peel(const Device& device) {
  std::vector<Array> inputs = scene(1, 8);
  inputs.push_back(Array::of({1, 8, 8}, std::vector<uint32_t>(64, 0)));
  inputs.push_back(Array::of({1, 8, 8}, std::vector<float>(64, 0)));
  return run("RasterizeBehind", device, inputs, kGl);
}

std::vector<Array> paint(const Device& device) {
  std::vector<Array> inputs = strokes();
  inputs[0] = random<double>({kShapes, kPoints, 2}, 0, 4);
  inputs.back() = Array{{0, 4, 4, kChannels}, {}};
  return run("Draw", device, inputs, on("gl"));
}

std::vector<Array> shade(const Device& device, bool is_new) {
  static int programs = 0;
  Attributes attributes = kShader;
  if (is_new) attributes["vertex_source"] += concatenate("// ", ++programs);
  attributes["samples"] = is_new ? "1" : "4";
  attributes["filter"] = "linear,mipmap,linear";
  return run("Shade", device, shader_inputs(1, 2), attributes);
}

std::vector<Array> shade_integers(const Device& device) {
  const Attributes attributes = {
      {"vertex_source", "#version 450\nin int i; void main() { gl_Position = vec4(0, 0, 0, i); }"},
      {"fragment_source", "#version 450\nout uint n; void main() { for (n = 0; n < 7; ++n); }"},
      {"input_name", "i"},
      {"role", "attribute"},
      {"input_type", "int32"},
      {"output_name", "n"},
      {"output_type", "uint32"},
      {"primitive", "points"}};
  return run("Shade", device,
             {Array{{0, 1, 1, 1, 4}, {}}, Array::of<int>({1, 1, 1, 4}, {1}), Array{{0, 0}, {}},
              Array{{0, 1, 1}, {}}, Array{{0, 1}, {}}},
             attributes);
}

// The fragment shader writes another number, so that a silent change of route shows.
std::vector<Array> shade_by_computing(const Device& device) {
  const Attributes attributes = {
      {"vertex_source", "#version 450\nvoid main() { gl_Position = vec4(0, 0, 0, 1); }"},
      {"fragment_source", "#version 450\nout uint n; void main() { n = 1; }"},
      {"compute_source", R"(#version 450
          layout(local_size_x = 1) in;
          layout(binding = 0, rgba32ui) uniform writeonly uimage2D glrImage0;
          uniform uvec4 glrBackgrounds[1];
          void main() { imageStore(glrImage0, ivec2(0), glrBackgrounds[0]); })"},
      {"output_name", "n"},
      {"output_type", "uint32"},
      {"background", "7"},
      {"primitive", "points"}};
  // It stays set, and means nothing to a job without a compute source.
  setenv("TF_GLRENDER_SHADE_ROUTE", "compute", /*overwrite=*/0);
  const std::vector<Array> found = run("Shade", device,
                                       {Array{{0, 1, 1, 1, 4}, {}}, Array{{0, 0, 0, 0}, {}},
                                        Array{{0, 0}, {}}, Array{{0, 1, 1}, {}}, Array{{0, 1}, {}}},
                                       attributes);
  EXPECT_EQ(found[0].bits[0], 7u);
  return found;
}

std::vector<Array> use_a_buffer(const Device& device) {
  Array seen{{1}, {5}};
  own_gl::SharedBuffer buffer(device.ordinal, 4);
  if (device.is_gpu()) {
    std::memcpy(buffer.map(device.stream), seen.bits.data(), 4);
    cuda::order_streams(device.ordinal, nullptr, device.stream);
    buffer.unmap(device.stream);
  } else {
    buffer.write(seen.bits.data());
  }
  seen.bits[0] = 0;
  buffer.read(seen.bits.data());
  buffer.close();
  return {seen};
}

std::vector<Array> read_a_frame() {
  static void* const image = fake_cuda::new_egl_image({1, 2, 3, 4}, 1, 1);
  Array seen{{1}, {0}};
  own_gl::EglImage registered(cuda::ordinal_of(seen.bits.data()), image);
  own_gl::copy_plane(0, {registered.frame().planes[0], true, 0, 4, 1}, seen.bits.data(), nullptr);
  registered.close();
  return {seen};
}

// The image outlives its texture.
std::vector<Array> read_an_image_on_the_host() {
  static void* image = nullptr;
  const auto produce = [] {
    const gl::Object texture = gl::Object::texture(GL_TEXTURE_2D);
    glTextureStorage2D(texture.name(), 1, GL_RGBA8, 1, 1);
    glTextureSubImage2D(texture.name(), 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, "abcd");
    image = reinterpret_cast<PFNEGLCREATEIMAGEPROC>(eglGetProcAddress("eglCreateImage"))(
        eglGetCurrentDisplay(), eglGetCurrentContext(), EGL_GL_TEXTURE_2D,
        reinterpret_cast<void*>(uintptr_t{texture.name()}), nullptr);
  };
  if (!image) own_gl::call_for_user(Device::kHost, as_user(produce));
  return {Array::of({4}, own_gl::read_egl_image(image).bytes)};
}

// The first seeded call that the operation answers, and for which it launches a kernel.
Route working_call(const op::Declaration& declared, const Device& device) {
  const std::string name = declared.signature().name.substr(3);
  for (int seed = 0; seed < 200; ++seed) {
    RandomCall call = random_call(declared, seed);
    call.attributes["engine"] = "compute";
    call.attributes["repeatable"] = "";
    const Route route = [=] { return run(name, device, call.inputs, call.attributes); };
    if (error_of(route)) continue;
    fake_fail("cuLaunchKernel", 0, 1, CUDA_ERROR_UNKNOWN);
    error_of(route);
    if (fake_stop_failing() > 0) return route;
  }
  throw std::logic_error(name + " answers no seeded call");
}

class EveryCall : public Drawing {
 protected:
  static std::map<std::string, Route> routes(const Device& device) {
    std::map<std::string, Route> all = {
        {"rasterize", [=] { return rasterize_with_gl(device, scene(2, 8)); }},
        {"slices", [=] { return rasterize_with_gl(device, scene(3, 16)); }},
        {"peel", [=] { return peel(device); }},
        {"scene", [=] { return Stage("gl").render(device); }},
        {"paint", [=] { return paint(device); }},
        {"shade", [=] { return shade(device, false); }},
        {"integers", [=] { return shade_integers(device); }},
        {"compute shader", [=] { return shade_by_computing(device); }},
        {"gl_function", [=] { return draw_and_leave_things_open(device); }},
        {"buffer", [=] { return use_a_buffer(device); }},
        {"frame", device.is_gpu() ? read_a_frame : read_an_image_on_the_host}};
    if (device.is_gpu()) {
      all["compute"] = [=] { return run("Rasterize", device, scene(2, 8), kCompute); };
      all["scene gradient"] = [=] { return Stage("compute").differentiate(device); };
      all["rich scene"] = [=] { return Stage("compute").enrich().differentiate(device); };
      all["gradient"] = [=] {
        const std::vector<Array> mesh = scene(1, 2);
        const Array ids = Array::of<uint32_t>({1, 2, 2}, {0, 0, 0, 0});
        return run("RasterizeGradient", device,
                   {mesh[0], mesh[1], ids, random<float>({1, 2, 2, 3}, 0, 1),
                    random<float>({1, 2, 2}, 0, 1)});
      };
    } else {
      all["compile"] = [=] { return shade(device, true); };
      all["start"] = [] {
        gl::probe(gl::egl_device_for(Device::kHost));
        return std::vector<Array>();
      };
    }
    return all;
  }

  // Fails the first matching call of each route, then the second, and so on.
  void fail_each_in_turn(const std::map<std::string, Route>& all, const char* prefix, int code) {
    for (const auto& [name, route] : all) {
      gl::set_cache_budget(name == "slices" ? std::optional(kTwoSlices) : std::nullopt);
      const std::vector<Array> wanted = route();
      const int contexts = fake_egl_live_contexts();
      for (int skip = 0;; ++skip) {
        gl::release();
        fake_fail(prefix, skip, 1, code);
        std::vector<Array> found;
        const std::optional<Error> error = error_of([&, &route = route] { found = route(); });
        if (fake_stop_failing() == 0) break;
        SCOPED_TRACE(concatenate(name, ", call ", skip, ": ", fake_last_failed()));
        failed_.insert(fake_last_failed());
        if (!error) {
          EXPECT_EQ(found, wanted);
          survived_.insert(name);
        } else if (name == "slices") {
          const std::string message = error->what();
          EXPECT_EQ(message.rfind("rasterize: ", 0), 0) << message;
          const bool lost_contents = fake_last_failed() == std::string("glUnmapNamedBuffer");
          const char* remedy = lost_contents ? "call again" : "doctor";
          EXPECT_NE(message.find(remedy), std::string::npos) << message;
        }
        EXPECT_EQ(route(), wanted);
        expect_no_leak();
        EXPECT_EQ(fake_egl_live_contexts(), contexts);
        if (HasFailure()) return;
      }
    }
  }

  Names failed_;
  Names survived_;  // Routes that gave the right result in spite of a failure.
};

TEST_F(EveryCall, OfGl) {
  expected(scene(1, 1));
  const Names all = make_gl_calls_fallible();
  fail_each_in_turn(routes(Device{}), "gl", GL_INVALID_OPERATION);
  fail_each_in_turn(routes(gpu()), "gl", GL_INVALID_OPERATION);
  Names spared;
  std::set_difference(all.begin(), all.end(), failed_.begin(), failed_.end(),
                      std::inserter(spared, spared.end()));
  EXPECT_EQ(spared, Names({"glGetProgramInfoLog", "glGetShaderInfoLog"}));  // Already a failure.
  // After users' code, calls that fail for having nothing to undo cannot be told from others.
  EXPECT_EQ(survived_, Names({"frame", "gl_function"}));
}

TEST_F(EveryCall, OfEgl) {
  fail_each_in_turn(routes(Device{}), "egl", EGL_BAD_ALLOC);
  EXPECT_EQ(failed_, Names({"eglBindAPI", "eglCreateContext", "eglGetPlatformDisplayEXT",
                            "eglInitialize", "eglMakeCurrent", "eglQueryDevicesEXT"}));
  EXPECT_EQ(survived_, Names({"start"}));  // Leaving a context that is about to be destroyed.
}

TEST_F(EveryCall, OfCuda) {
  fail_each_in_turn(routes(gpu()), "cu", CUDA_ERROR_UNKNOWN);
  EXPECT_GE(failed_.size(), 22u);
  EXPECT_EQ(survived_, Names());
}

TEST_F(EveryCall, OfCudaInEachOperation) {
  // Random arguments do not suit these. The routes above have them, and a scene makes mip maps.
  const Names others = {"GlrGlFunction", "GlrMipMaps", "GlrRenderScene", "GlrRenderSceneGradient",
                        "GlrShade"};
  const Device card = gpu();
  std::map<std::string, Route> all;
  for (const op::Declaration* declared : op::declarations()) {
    const std::string& name = declared->signature().name;
    if (!others.count(name)) all[name] = working_call(*declared, card);
  }
  fail_each_in_turn(all, "cu", CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(survived_, Names());
}

// These happen once in a process, so each fails in a new one.
TEST(FirstCalls, OfCuda) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const char* call :
       {"cuInit", "cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuMemGetInfo", "cuDeviceGetName",
        "cuDeviceGetAttribute", "cuMemHostRegister", "cuModuleLoadData", "cuModuleGetFunction"}) {
    const auto recovers = [&] {
      fake_fail(call, 0, 1, CUDA_ERROR_UNKNOWN);
      const std::optional<Error> error = error_of([] { rasterize_with_gl(gpu(), scene(1, 8)); });
      const bool is_named = error && std::string(error->what()).find(call) != std::string::npos;
      return is_named &&
             rasterize_with_gl(gpu(), scene(1, 8)) == rasterize_with_gl({}, scene(1, 8));
    };
    EXPECT_EXIT(_exit(recovers() ? 0 : 1), ::testing::ExitedWithCode(0), "") << call;
  }
}

}  // namespace
}  // namespace glr::testing
