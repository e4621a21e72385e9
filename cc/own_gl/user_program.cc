#include "cc/own_gl/user_program.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cc/base/error.h"
#include "cc/own_gl/loop_guard.h"

namespace glr::own_gl {

using namespace gl;

namespace {

// The uniforms that full_screen_head.comp.glsl adds, which take no tensor.
constexpr char kImagePrefix[] = "glrImage", kBackgrounds[] = "glrBackgrounds";

bool set_type(Variable& variable, GLenum type) {
  constexpr std::pair<Element, std::array<GLenum, 4>> kVectors[] = {
      {Element::kFloat32, {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC3, GL_FLOAT_VEC4}},
      {Element::kInt32, {GL_INT, GL_INT_VEC2, GL_INT_VEC3, GL_INT_VEC4}},
      {Element::kUint32,
       {GL_UNSIGNED_INT, GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT_VEC3, GL_UNSIGNED_INT_VEC4}},
      {Element::kUint32, {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC3, GL_BOOL_VEC4}}};
  constexpr GLenum kMatrices[] = {GL_FLOAT_MAT2,   GL_FLOAT_MAT2x3, GL_FLOAT_MAT2x4,
                                  GL_FLOAT_MAT3x2, GL_FLOAT_MAT3,   GL_FLOAT_MAT3x4,
                                  GL_FLOAT_MAT4x2, GL_FLOAT_MAT4x3, GL_FLOAT_MAT4};
  for (const auto& [element, types] : kVectors) {
    for (int i = 0; i < 4; ++i) {
      if (types[i] != type) continue;
      variable.element = element;
      variable.rows = i + 1;
      return true;
    }
  }
  for (int i = 0; i < 9; ++i) {
    if (kMatrices[i] != type) continue;
    variable.columns = 2 + i / 3;
    variable.rows = 2 + i % 3;
    return true;
  }
  return variable.is_sampler = type == GL_SAMPLER_2D;
}

// One of a program's lists of resources.
struct Resources {
  GLuint program;
  GLenum interface;

  int count() const {
    GLint value = 0;
    glGetProgramInterfaceiv(program, interface, GL_ACTIVE_RESOURCES, &value);
    return value;
  }

  int property(int index, GLenum name) const {
    GLint value = 0;
    glGetProgramResourceiv(program, interface, index, 1, &name, 1, nullptr, &value);
    return value;
  }

  std::string name(int index) const {
    char text[1024] = "";
    glGetProgramResourceName(program, interface, index, sizeof text, nullptr, text);
    std::string name = text;
    if (name.size() > 3 && name.substr(name.size() - 3) == "[0]") name.resize(name.size() - 3);
    return name;
  }

  void locate_in_block(int index, Variable& uniform) const {
    const bool is_row_major = property(index, GL_IS_ROW_MAJOR);
    const int matrix_stride = uniform.columns > 1 ? property(index, GL_MATRIX_STRIDE) : 4;
    uniform.block = property(index, GL_BLOCK_INDEX);
    uniform.offset = property(index, GL_OFFSET);
    uniform.element_stride = property(index, GL_ARRAY_STRIDE);
    uniform.row_stride = is_row_major ? matrix_stride : 4;
    uniform.column_stride = is_row_major ? 4 : matrix_stride;
  }

  std::vector<Variable> variables() const {
    std::vector<Variable> found;
    for (int index = 0, end = count(); index < end; ++index) {
      Variable variable{name(index)};
      if (variable.name.rfind("gl_", 0) == 0) continue;
      if (variable.name.rfind(kImagePrefix, 0) == 0 || variable.name == kBackgrounds) continue;
      variable.count = property(index, GL_ARRAY_SIZE);
      variable.location = property(index, GL_LOCATION);
      const bool is_known = set_type(variable, property(index, GL_TYPE));
      const bool is_value = interface == GL_UNIFORM && !variable.is_sampler;
      if (!is_known || (!is_value && variable.count * variable.columns > 1)) {
        throw Error(Code::kInvalidArgument, "no tensor fits the type of '", variable.name,
                    "'; use scalars, vectors and sampler2D, and for uniforms also matrices and "
                    "arrays");
      }
      if (is_value) locate_in_block(index, variable);
      found.push_back(variable);
    }
    return found;
  }
};

Program build(const std::string& vertex, const std::string& fragment) {
  if (const auto guarded = with_loop_guard(vertex, fragment)) {
    try {
      return Program({guarded->first.c_str(), guarded->second.c_str(), "", /*is_users=*/true});
    } catch (const Error& error) {
      // Only the source as written tells whether it has a mistake, and in which line.
      if (error.code() != Code::kInvalidArgument) throw;
    }
  }
  return Program({vertex.c_str(), fragment.c_str(), "", /*is_users=*/true});
}

Program build(const std::string& compute) {
  const std::string text = with_loop_guard(compute).value_or(compute);
  return Program(ComputeSource{text.c_str()});
}

bool is_nvidia() {
  const auto* vendor = reinterpret_cast<const char*>(glGetString(GL_VENDOR));
  check("naming the vendor");
  return vendor && std::strstr(vendor, "NVIDIA");
}

bool has_uniform(const UserProgram& program, const std::string& name) {
  return std::any_of(program.uniforms.begin(), program.uniforms.end(),
                     [&](const Variable& uniform) { return uniform.name == name; });
}

}  // namespace

const char* name_of(Element element) {
  return std::array{"float32", "float16", "uint8", "int32", "uint32"}[static_cast<int>(element)];
}

UserProgram::UserProgram(const std::string& vertex, const std::string& fragment)
    : program(build(vertex, fragment)),
      attributes(Resources{program.name(), GL_PROGRAM_INPUT}.variables()),
      outputs(Resources{program.name(), GL_PROGRAM_OUTPUT}.variables()) {
  read_uniforms();
}

UserProgram::UserProgram(const std::string& compute)
    : program(build(compute)),
      backgrounds_location(glGetUniformLocation(program.name(), kBackgrounds)) {
  read_uniforms();
}

void UserProgram::read_uniforms() {
  uniforms = Resources{program.name(), GL_UNIFORM}.variables();
  const Resources storage{program.name(), GL_SHADER_STORAGE_BLOCK};
  for (int block = 0, end = storage.count(); block < end; ++block) {
    has_loop_guard = storage.name(block) == kLoopGuardBlock;
    if (has_loop_guard) continue;
    throw Error(Code::kInvalidArgument, "no tensor fits the storage block '", storage.name(block),
                "'; use a texture with texelFetch, or gl_function");
  }
  const Resources blocks{program.name(), GL_UNIFORM_BLOCK};
  for (int block = 0, end = blocks.count(); block < end; ++block) {
    glUniformBlockBinding(program.name(), block, block);
    block_bytes.push_back(blocks.property(block, GL_BUFFER_DATA_SIZE));
  }
  int unit = 0;
  for (Variable& uniform : uniforms) {
    if (!uniform.is_sampler) continue;
    glProgramUniform1i(program.name(), uniform.location, unit);
    uniform.location = unit++;
  }
  check("reading a program's variables");
}

void UserPrograms::Entry::try_computing() {
  try {
    computing.emplace(compute);
  } catch (const Error& error) {
    // The fragment shader is sound, so a mistake is the rewriting's, or a feature is lacking.
    if (error.code() != Code::kInvalidArgument) throw;
    check("building a program");
  }
  // A call need not give a uniform that the compiler has dropped from the fragment shader.
  const auto is_given = [&](const Variable& each) { return has_uniform(drawing, each.name); };
  if (computing && !std::all_of(computing->uniforms.begin(), computing->uniforms.end(), is_given)) {
    computing.reset();
  }
  has_tried_computing = true;
}

UserPrograms::Entry& UserPrograms::find(const std::string& vertex, const std::string& fragment,
                                        const std::string& compute) {
  constexpr size_t kMostPrograms = 256;
  for (auto known = entries_.begin(); known != entries_.end(); ++known) {
    if (known->fragment != fragment || known->vertex != vertex || known->compute != compute)
      continue;
    entries_.splice(entries_.begin(), entries_, known);
    return entries_.front();
  }
  if (entries_.size() == kMostPrograms) entries_.pop_back();
  return entries_.emplace_front(vertex, fragment, compute);
}

UserPrograms::Found UserPrograms::get(const std::string& vertex, const std::string& fragment,
                                      const std::string& compute, Route route) {
  Entry& entry = find(vertex, fragment, compute);
  if (compute.empty() || route == Route::kFragment) return {entry.drawing, nullptr};
  if (!is_nvidia_) is_nvidia_ = is_nvidia();
  if (route == Route::kFaster && !*is_nvidia_) return {entry.drawing, nullptr};
  if (!entry.has_tried_computing) entry.try_computing();
  return {entry.drawing, entry.computing ? &*entry.computing : nullptr};
}

}  // namespace glr::own_gl
