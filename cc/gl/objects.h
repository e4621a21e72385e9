// Owners of GL objects, and the check that follows GL calls.
#pragma once

#include <glad/gl.h>

#include <cstdint>

#include "cc/base/pinned.h"

namespace glr::gl {

// Throws if any GL call has failed since the last check. `activity` reads like "drawing".
void check(const char* activity);

// Throws if the GPU has been reset under this context, after which it draws nothing.
void check_not_reset();

// Forgets failures that have been dealt with.
void discard_errors();

// Both check first: after a failed call, a draw might read what is not there.
void draw_arrays(GLenum mode, int vertices);
void draw_elements(GLenum mode, int indices, int64_t offset);

int integer(GLenum name);

// Throws unless GL can draw into it.
void check_complete(GLuint framebuffer);

class Object : Pinned {
 public:
  static Object buffer();
  static Object texture(GLenum target);
  static Object texture_view();  // A name alone, for glTextureView.
  static Object sampler();
  static Object framebuffer();
  static Object vertex_array();
  static Object shader(GLenum stage);
  static Object program();

  ~Object() { destroy_(name_); }

  GLuint name() const { return name_; }

  // For one that foreign code has deleted: its name may be another object's by now.
  void disown() { name_ = 0; }

 private:
  Object(GLuint name, void (*destroy)(GLuint)) : name_(name), destroy_(destroy) {}

  GLuint name_;
  void (*destroy_)(GLuint);
};

}  // namespace glr::gl
