// A plan says which of an operation's tensors is what. Stored models hold plans, so they are a
// format: it may gain kinds, keys and choices, and cannot otherwise change.
//
// Each line is a kind, and then words of the form key=value. A tensor is given by its place in one
// of the operation's lists. Meshes and groups are numbered together, and so are textures.
//
//   image kind=color
//   stage view=0 projection=1 lit=1
//   light kind=point place=2
//   texture bytes=0 mip_maps=0 srgb=1
//   mesh vertices=3 triangles=1 texture=0 texture_uv=4 filter=anisotropic
//   mesh vertices=3 triangles=1 pbr=1 alpha=mask
//   map kind=normal texture=0 texture_uv=4
//   group items=0 index=2 transforms=5
//
// A map belongs to the mesh before it. The last mesh or group is the root.
// cc/mesh/scene/contents.cc has every key.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "cc/base/error.h"

namespace glr::mesh {

template <class... Parts>
Error bad_plan(const Parts&... parts) {
  return Error(Code::kInvalidArgument, "the scene's plan ", parts...,
               "; if a later version saved this model, upgrade tf_glrender");
}

class PlanLine {
 public:
  explicit PlanLine(std::string_view text);

  std::string_view kind() const { return kind_; }

  // Each of these takes its word out of the line. Numbers must lie from 0 to below `end`.
  std::optional<int> number(std::string_view key, int64_t end);
  int required(std::string_view key, int64_t end);
  std::vector<int> numbers(std::string_view key, int64_t end);
  bool flag(std::string_view key) { return number(key, 2).value_or(0); }

  // The choices stand in the order of Enum's values, and the first is the default.
  template <class Enum>
  Enum choice(std::string_view key, std::initializer_list<std::string_view> choices) {
    return static_cast<Enum>(find_choice(key, choices));
  }

  // Throws if a word is left.
  void finish() const;

 private:
  std::string_view take(std::string_view key);
  int find_choice(std::string_view key, std::initializer_list<std::string_view> choices);

  std::string_view kind_;
  std::vector<std::string_view> words_;
};

// What its stage says, without reading the rest.
int count_planes(std::string_view plan);

std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace glr::mesh
