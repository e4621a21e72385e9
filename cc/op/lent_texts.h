// Passes an attribute's text to an eager call by a token.
//
// TensorFlow keeps a kernel for good for each set of attributes that it has run eagerly, so a
// program that makes ever new shaders would grow without bound. Tokens are used again.
#pragma once

#include <string>

#include "cc/base/error.h"

namespace glr::op {

// Returns the token that stands for `text`, until it is taken back.
GLR_EXPORT std::string lend_text(std::string text);
GLR_EXPORT void take_back_text(const std::string& token);

// The text for a token. Any other value stays as it is.
std::string resolve_text(std::string value);

}  // namespace glr::op
