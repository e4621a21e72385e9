#include "cc/gl/program.h"

#include "cc/base/error.h"

namespace glr::gl {
namespace {

// Shaders and programs report in the same way, through functions of their own.
void check_status(bool is_users, GLuint object, GLenum status, PFNGLGETSHADERIVPROC get,
                  PFNGLGETSHADERINFOLOGPROC get_log, const char* complaint) {
  GLint succeeded = GL_FALSE;
  get(object, status, &succeeded);
  check("building a program");
  if (succeeded) return;
  char log[8192] = "";
  get_log(object, sizeof log, nullptr, log);
  if (is_users) throw Error(Code::kInvalidArgument, complaint, ":\n", log);
  throw Error(Code::kInternal, complaint, ": ", log, "; ", kRunDoctor);
}

void compile(bool is_users, GLenum stage, const Object& shader, const std::string& text) {
  const char* start = text.c_str();
  glShaderSource(shader.name(), 1, &start, nullptr);
  glCompileShader(shader.name());
  check_status(is_users, shader.name(), GL_COMPILE_STATUS, glGetShaderiv, glGetShaderInfoLog,
               stage == GL_VERTEX_SHADER     ? "the vertex shader does not compile"
               : stage == GL_FRAGMENT_SHADER ? "the fragment shader does not compile"
                                             : "the compute shader does not compile");
}

void link(bool is_users, GLuint program, std::initializer_list<GLuint> shaders) {
  for (const GLuint shader : shaders) glAttachShader(program, shader);
  glLinkProgram(program);
  // A linked program needs none, and they would hold their memory while they are attached.
  for (const GLuint shader : shaders) glDetachShader(program, shader);
  check_status(is_users, program, GL_LINK_STATUS, glGetProgramiv, glGetProgramInfoLog,
               "the shaders do not link");
}

}  // namespace

Program::Program(const ProgramSource& source) {
  const Object stages[] = {Object::shader(GL_VERTEX_SHADER), Object::shader(GL_FRAGMENT_SHADER)};
  compile(source.is_users, GL_VERTEX_SHADER, stages[0],
          concatenate(source.preamble, source.vertex));
  compile(source.is_users, GL_FRAGMENT_SHADER, stages[1],
          concatenate(source.preamble, source.fragment));
  link(source.is_users, name(), {stages[0].name(), stages[1].name()});
}

Program::Program(ComputeSource source) {
  const Object shader = Object::shader(GL_COMPUTE_SHADER);
  compile(/*is_users=*/true, GL_COMPUTE_SHADER, shader, source.text);
  link(/*is_users=*/true, name(), {shader.name()});
}

}  // namespace glr::gl
