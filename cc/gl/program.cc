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

void compile(const ProgramSource& source, GLenum stage, const Object& shader,
             const std::string& text) {
  const bool is_vertex = stage == GL_VERTEX_SHADER;
  const char* start = text.c_str();
  glShaderSource(shader.name(), 1, &start, nullptr);
  glCompileShader(shader.name());
  check_status(
      source, shader.name(), GL_COMPILE_STATUS, glGetShaderiv, glGetShaderInfoLog,
      is_vertex ? "the vertex shader does not compile" : "the fragment shader does not compile");
}

}  // namespace

Program::Program(const ProgramSource& source) {
  const Object stages[] = {Object::shader(GL_VERTEX_SHADER), Object::shader(GL_FRAGMENT_SHADER)};
  compile(source, GL_VERTEX_SHADER, stages[0], concatenate(source.preamble, source.vertex));
  compile(source, GL_FRAGMENT_SHADER, stages[1], concatenate(source.preamble, source.fragment));
  for (const Object& stage : stages) glAttachShader(name(), stage.name());
  glLinkProgram(name());
  // A linked program needs neither, and they would hold their memory while they are attached.
  for (const Object& stage : stages) glDetachShader(name(), stage.name());
  check_status(source, name(), GL_LINK_STATUS, glGetProgramiv, glGetProgramInfoLog,
               "the shaders do not link");
}

}  // namespace glr::gl
