# `make test-native` sets up what this needs and runs the tests. `bazel build //...` also links
# the op library.

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

COPTS = [
    "-std=c++17",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-Wall",
    "-Wextra",
    "-Werror",
]

GENERATED_HEADERS = ["generated/include/" + name for name in [
    "all_kernels.h",
    "cuda.h",
    "embedded_shaders.h",
    "glad/egl.h",
    "glad/gl.h",
]]

# PYTHON names an interpreter that has the build requirements of pyproject.toml.
[genrule(
    name = "generate_" + part,
    srcs = glob([
        "cc/gl/shaders/*.glsl",
        "cuda_kernels/*.h",
        "tools/*.py",
    ]),
    outs = outs,
    cmd = "$${PYTHON:-python3} -B -m tools.generate %s $(RULEDIR)/generated" % part,
) for part, outs in [
    ("headers", GENERATED_HEADERS),
    ("kernels", ["generated/embedded_kernels.cc"]),
]]

cc_library(
    name = "generated",
    hdrs = GENERATED_HEADERS,
    includes = ["generated/include"],
)

cc_library(
    name = "kernels",
    hdrs = glob(["cuda_kernels/*.h"]),
)

cc_library(
    name = "base",
    srcs = glob(["cc/base/*.cc"]),
    hdrs = glob(["cc/base/*.h"]),
    copts = COPTS,
    linkopts = [
        "-ldl",
        "-pthread",
    ],
)

cc_library(
    name = "cuda",
    srcs = glob(["cc/cuda/*.cc"]),
    hdrs = glob(["cc/cuda/*.h"]),
    copts = COPTS,
    deps = [
        ":base",
        ":generated",
        ":kernels",
    ],
)

cc_library(
    name = "gl",
    srcs = glob(["cc/gl/*.cc"]),
    hdrs = glob(["cc/gl/*.h"]),
    copts = COPTS,
    deps = [":cuda"],
)

cc_library(
    name = "ops",
    srcs = glob(["cc/ops/*.cc"]),
    hdrs = glob(["cc/ops/*.h"]),
    copts = COPTS,
    deps = [":gl"],
    alwayslink = True,
)

# The op library, for tf.load_op_library. The Python module beside it is setup.py's to build.
cc_binary(
    name = "libtf_glrender.so",
    srcs = glob(
        ["cc/bind/*"],
        exclude = [
            "cc/bind/python/dlpack.h",
            "cc/bind/python*",
        ],
    ) + ["generated/embedded_kernels.cc"],
    copts = COPTS,
    linkopts = ["-Wl,--no-undefined"],
    linkshared = True,
    deps = [":ops"],
)

cc_binary(
    name = "libfake_drivers.so",
    testonly = True,
    srcs = glob(
        ["tests/fakes/*"],
        exclude = ["tests/fakes/faulty_cuda.cc"],
    ) + ["cc/cuda/driver.h"],
    copts = COPTS,
    linkopts = ["-ldl"],
    linkshared = True,
    deps = [
        ":generated",
        ":kernels",
    ],
)

# Every GL function that the sources call, so that the tests can make each one fail.
genrule(
    name = "list_gl_calls",
    testonly = True,
    srcs = glob(["cc/gl/*.cc"]),
    outs = ["generated/include/gl_calls.inc"],
    cmd = "sed 's|//.*||; s|\"[^\"]*\"||g' $(SRCS) | grep -oE '\\bgl[A-Z]\\w+' | sort -u | sed 's/.*/X(&)/' > $@",
)

cc_test(
    name = "native_test",
    size = "medium",
    srcs = glob([
        "tests/fakes/*.h",
        "tests/native/*",
    ]) + [
        "generated/include/gl_calls.inc",
        ":libfake_drivers.so",
    ],
    copts = COPTS,
    data = ["tests/leaks.supp"],
    linkopts = ["-lgtest"],
    linkstatic = True,
    deps = [":ops"],
)
