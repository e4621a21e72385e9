#include "cc/gl/program.h"

#include "cc/base/error.h"

namespace glr::gl {
namespace {

// Shaders and programs report in the same way, through functions of their own.
void check_status(GLuint object, GLenum status, PFNGLGETSHADERIVPROC get,
                  PFNGLGETSHADERINFOLOGPROC get_log, const char* activity) {
  GLint succeeded = GL_FALSE;
  get(object, status, &succeeded);
  check(activity);
  if (succeeded) return;
  char log[4096] = "";
  get_log(object, sizeof log, nullptr, log);
  throw Error(Code::kInternal, "GL failed while ", activity, ": ", log, "; ", kRunDoctor);
}

void attach(const Object& program, GLenum stage, const char* preamble, const char* source) {
  const Object shader = Object::shader(stage);
  const char* parts[] = {preamble, source};
  glShaderSource(shader.name(), 2, parts, nullptr);
  glCompileShader(shader.name());
  check_status(shader.name(), GL_COMPILE_STATUS, glGetShaderiv, glGetShaderInfoLog,
               "compiling a shader");
  glAttachShader(program.name(), shader.name());
}

}  // namespace

Program::Program(const ProgramSource& source) {
  attach(program_, GL_VERTEX_SHADER, source.preamble, source.vertex);
  attach(program_, GL_FRAGMENT_SHADER, source.preamble, source.fragment);
  glLinkProgram(program_.name());
  check_status(program_.name(), GL_LINK_STATUS, glGetProgramiv, glGetProgramInfoLog,
               "linking shaders");
}

}  // namespace glr::gl
