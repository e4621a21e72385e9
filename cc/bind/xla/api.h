// The part of XLA's foreign function interface that the adapter uses, from API version 0.1 on. It
// is declared here, so that building needs no framework; tests/backends/test_declarations.py
// compares it with the installed headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace glr::bind::xla {

inline constexpr int kNewestMinorVersion = 4;
inline constexpr int kMetadataExtension = 1;
inline constexpr int kStringAttribute = 4;
inline constexpr int kExecuteStage = 3;

struct Failure;
struct ExecutionContext;
struct CallFrame;

using Handler = Failure*(CallFrame*);

struct Extension {
  size_t struct_size;
  int type;
  Extension* next;
};

// How nearly every struct starts.
struct Header {
  size_t struct_size;
  Extension* extension_start;
};

struct Version {
  Header header;
  int major_version;
  int minor_version;
};

struct Metadata {
  size_t struct_size;
  Version api_version;
  uint32_t traits;
};

struct MetadataExtension {
  Extension extension_base;
  Metadata* metadata;
};

struct Text {
  const char* ptr;
  size_t len;
};

struct Buffer {
  Header header;
  int dtype;
  void* data;
  int64_t rank;
  int64_t* dims;
};

// The arguments or the results.
struct Buffers {
  Header header;
  int64_t size;
  int* types;
  Buffer** args;
};

struct Attributes {
  Header header;
  int64_t size;
  int* types;
  Text** names;
  void** attrs;
};

struct CreateFailure {
  Header header;
  const char* message;
  int errc;
};

struct ReadFailure {
  Header header;
  Failure* error;
  const char* message;
  int errc;  // From version 0.4 on.
};

struct DestroyFailure {
  Header header;
  Failure* error;
};

struct RegisterHandler {
  Header header;
  Text name;
  Text platform;
  Handler* earlier_stages[3];
  Handler* execute;
  // The traits, which version 0.4 moves behind a fifth handler. Zeros mean "none" in both layouts.
  uint64_t zeros[2];
};

struct GetStream {
  Header header;
  ExecutionContext* ctx;
  void* stream;
};

struct Allocate {
  Header header;
  ExecutionContext* ctx;
  size_t size;
  size_t alignment;
  void* data;
};

struct Free {
  Header header;
  ExecutionContext* ctx;
  size_t size;
  void* data;
};

struct Api {
  Header header;
  Version api_version;
  void* internal_api;
  Failure* (*create_failure)(CreateFailure*);
  void (*read_failure)(ReadFailure*);
  void (*destroy_failure)(DestroyFailure*);
  Failure* (*register_handler)(RegisterHandler*);
  Failure* (*get_stream)(GetStream*);
  void* unused[4];
  Failure* (*allocate)(Allocate*);
  Failure* (*free)(Free*);
};

struct CallFrame {
  Header header;
  const Api* api;
  ExecutionContext* ctx;
  int stage;
  Buffers args;
  Buffers rets;
  Attributes attrs;
};

}  // namespace glr::bind::xla
