# One library for each folder, so that an include that points the wrong way does not compile.
# `make test-native` sets up what this needs and runs the tests.

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

COPTS = [
    "-std=c++17",
    "-fvisibility=hidden",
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
        "cuda_kernels/**/*.h",
        "tools/*.py",
    ] + more),
    outs = outs,
    cmd = "$${PYTHON:-python3} -B -m tools.generate %s $(RULEDIR)/generated" % part,
) for part, more, outs in [
    (
        "headers",
        ["cc/*/shaders/*.glsl"],
        GENERATED_HEADERS,
    ),
    (
        "kernels",
        [],
        ["generated/embedded_kernels.cc"],
    ),
]]

cc_library(
    name = "generated",
    hdrs = GENERATED_HEADERS,
    includes = ["generated/include"],
)

# Each folder of cuda_kernels/, and the others there that it may use.
KERNELS = {
    "core": [],
    "textures": ["core"],
    "mesh": ["textures"],
    "shapes": ["core"],
    "splats": ["core"],
    "own_gl": ["mesh"],
}

[cc_library(
    name = folder + "_kernels",
    hdrs = glob(["cuda_kernels/%s/**/*.h" % folder]),
    deps = [":%s_kernels" % each for each in used],
) for folder, used in KERNELS.items()]

# Each folder of cc/, and what it may use.
FOLDERS = {
    "base": [],
    "cuda": ["base", "core_kernels", "generated"],
    "device": ["cuda"],
    "gl": ["device"],
    "op": ["device"],
    "textures": ["op", "textures_kernels"],
    "mesh": ["gl", "mesh_kernels", "textures"],
    "shapes": ["gl", "op", "shapes_kernels"],
    "splats": ["op", "splats_kernels"],
    "own_gl": ["mesh", "own_gl_kernels"],
    "bind": ["own_gl", "shapes", "splats"],
}

[cc_library(
    name = folder,
    srcs = glob(
        ["cc/%s/**/*.cc" % folder],
        exclude = ["cc/bind/python/*"],
    ),
    hdrs = glob(["cc/%s/**/*.h" % folder]),
    copts = COPTS,
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    linkstatic = True,
    deps = [":" + each for each in used],
    alwayslink = True,
) for folder, used in FOLDERS.items()]

# The op library. The Python module beside it is setup.py's to build.
cc_binary(
    name = "libtf_glrender.so",
    srcs = ["generated/embedded_kernels.cc"],
    copts = COPTS,
    linkopts = [
        "-Wl,--no-undefined",
        "-Wl,-soname,libtf_glrender.so",
    ],
    linkshared = True,
    deps = [":bind"],
)

cc_binary(
    name = "libfake_drivers.so",
    testonly = True,
    srcs = glob(
        ["tests/fakes/*"],
        exclude = ["tests/fakes/faulty_cuda.cc"],
    ) + ["cc/cuda/driver.h"],
    copts = COPTS + [
        "-O1",
        "-fvisibility=default",
    ],
    linkopts = ["-ldl"],
    linkshared = True,
    deps = [
        ":generated",
        ":own_gl_kernels",
        ":shapes_kernels",
        ":splats_kernels",
    ],
)

# Every GL function that the sources call, so that the tests can make each one fail.
genrule(
    name = "list_gl_calls",
    testonly = True,
    srcs = glob(["cc/*/*.cc"]),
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
    copts = COPTS + ["-O0"],
    data = ["tests/leaks.supp"],
    linkopts = ["-lgtest"],
    linkstatic = True,
    deps = [":bind"],
)
