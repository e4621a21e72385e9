workspace(name = "tf_glrender")

# Bazel would download these, though the build needs only its built-in C++ rules.
local_repository(
    name = "rules_cc",
    path = "tools/bazel/offline",
)

local_repository(
    name = "rules_python",
    path = "tools/bazel/offline",
)
