#include "cc/gl/program.h"

#include "cc/base/error.h"

namespace glr::gl {
namespace {

// Shaders and programs report in the same way, through functions of their own.
void check_status(const ProgramSource& source, GLuint object, GLenum status,
                  PFNGLGETSHADERIVPROC get, PFNGLGETSHADERINFOLOGPROC get_log,
                  const char* complaint) {
  GLint succeeded = GL_FALSE;
  get(object, status, &succeeded);
  check("building a program");
  if (succeeded) return;
  char log[8192] = "";
  get_log(object, sizeof log, nullptr, log);
  if (source.is_users) throw Error(Code::kInvalidArgument, complaint, ":\n", log);
  throw Error(Code::kInternal, complaint, ": ", log, "; ", kRunDoctor);
}

void attach(const Object& program, const ProgramSource& source, GLenum stage) {
  const bool is_vertex = stage == GL_VERTEX_SHADER;
  const Object shader = Object::shader(stage);
  const std::string text =
      concatenate(source.preamble, is_vertex ? source.vertex : source.fragment);
  const char* start = text.c_str();
  glShaderSource(shader.name(), 1, &start, nullptr);
  glCompileShader(shader.name());
  check_status(
      source, shader.name(), GL_COMPILE_STATUS, glGetShaderiv, glGetShaderInfoLog,
      is_vertex ? "the vertex shader does not compile" : "the fragment shader does not compile");
  glAttachShader(program.name(), shader.name());
}

}  // namespace

Program::Program(const ProgramSource& source) {
  attach(program_, source, GL_VERTEX_SHADER);
  attach(program_, source, GL_FRAGMENT_SHADER);
  glLinkProgram(name());
  check_status(source, name(), GL_LINK_STATUS, glGetProgramiv, glGetProgramInfoLog,
               "the shaders do not link");
}

}  // namespace glr::gl
