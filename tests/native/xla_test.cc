// What a handler tells XLA about itself.

#include <gtest/gtest.h>

#include "cc/bind/adapters.h"
#include "cc/bind/xla/api.h"

namespace glr::bind {
namespace {

int version_told_to(const xla::Api* api) {
  xla::Metadata metadata{};
  xla::MetadataExtension extension{{sizeof extension, xla::kMetadataExtension, nullptr}, &metadata};
  xla::CallFrame frame{};
  frame.header.extension_start = &extension.extension_base;
  frame.api = api;
  EXPECT_EQ(reinterpret_cast<xla::Handler*>(xla_handler(0, false))(&frame), nullptr);
  return metadata.api_version.minor_version;
}

TEST(XlaHandlers, DeclareTheRuntimesVersionAsFarAsItIsKnown) {
  EXPECT_EQ(version_told_to(nullptr), 1);
  xla::Api api{};
  api.api_version.minor_version = 3;
  EXPECT_EQ(version_told_to(&api), 3);
  api.api_version.minor_version = 99;
  EXPECT_EQ(version_told_to(&api), xla::kNewestMinorVersion);
}

}  // namespace
}  // namespace glr::bind
