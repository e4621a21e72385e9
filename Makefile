# Each target sets up what it needs: an environment in .venv, and missing system packages.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
BAZEL_HOME := $(CURDIR)/.tools/bazel
BAZEL := PYTHON=$(CURDIR)/.tools/build/bin/python JAVA_HOME=$(BAZEL_HOME)/lib/jvm \
	PATH="$$PATH:$(BAZEL_HOME)/bin" $(BAZEL_HOME)/bin/bazel --batch

# The CUDA libraries are large, so they come only where there is a card. For PyTorch, give pip its
# index of CPU builds.
HAS_GPU := $(shell nvidia-smi -L >/dev/null 2>&1 && echo yes)
EXTRAS := test,lint$(if $(HAS_GPU),$(shell echo ,cuda))
TORCH ?= torch==2.13.0
JAX ?= jax$(if $(HAS_GPU),[cuda13])
NATIVE_SOURCES := $(shell find cc cuda_kernels -type f) $(wildcard tools/*.py)
CXX_FILES := $(shell find cc cuda_kernels tests -name '*.cc' -o -name '*.h')
INSTALLED := $(VENV)/installed
# Some tests only wait, so even two cores keep three workers busy.
PYTEST := $(BIN)/pytest -q -n 3 --dist worksteal

FRAMEWORKS := .tools/frameworks

export TF_CPP_MIN_LOG_LEVEL ?= 2
# Without its bytecode, a framework takes three times as long to import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-frameworks test-torch test-jax test-full test-gpu test-native library test-sanitizers test-installs bench bench-torch soak wheels lint compiler gl gtest

demo: $(INSTALLED)
	$(BIN)/python -m tf_glrender demo

test: gl $(INSTALLED)
	$(PYTEST)

test-frameworks: test-torch test-jax

test-torch test-jax: test-%: gl $(FRAMEWORKS)/installed
	KERAS_BACKEND=$* $(FRAMEWORKS)/bin/python -m pytest -q $(OPTIONS)

test-full: gl $(INSTALLED)
	$(PYTEST) --full
	$(MAKE) test-frameworks OPTIONS=--full

test-gpu: gl $(INSTALLED)
	$(BIN)/pytest -q --device=gpu
	$(MAKE) test-frameworks OPTIONS=--device=gpu

bench: gl $(VENV)/peers
	$(BIN)/python -m benchmarks.scenes
	$(BIN)/python -m benchmarks.meshes
	$(BIN)/python -m benchmarks.draw
	$(BIN)/python -m benchmarks.artwork
	$(BIN)/python -m benchmarks.splats
	$(BIN)/python -m benchmarks.own_gl

bench-torch: gl $(FRAMEWORKS)/installed
	$(FRAMEWORKS)/bin/python -m benchmarks.from_torch

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

# For TF_GLRENDER_BUILT_LIBRARY, with which pip compiles only the Python module.
library: .tools/build/installed $(BAZEL_HOME)
	$(BAZEL) build //:libtf_glrender.so

test-native: gl gtest .tools/build/installed $(BAZEL_HOME)
	$(BAZEL) test //:native_test

test-sanitizers: gl gtest .tools/build/installed $(BAZEL_HOME)
	$(BAZEL) test --config=asan //:native_test
	$(BAZEL) test --config=tsan //:native_test

soak: gl $(INSTALLED)
	$(BIN)/python -m benchmarks.soak

wheels:
	$(PYTHON) -m tools.release.wheels

test-installs: gl compiler wheels
	$(PYTHON) -m tools.release.matrix

compiler gl gtest:
	@tools/install_system_packages $@

$(INSTALLED): pyproject.toml setup.py $(NATIVE_SOURCES) | compiler
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --no-compile --editable ".[$(EXTRAS)]"
	$(BIN)/python -c "import tf_glrender"  # Compiles, once, only the modules that are used.
	touch $@

# It sees all of .venv, but not the other way round: TensorFlow would import JAX in every process.
$(FRAMEWORKS)/installed: | $(INSTALLED)
	$(PYTHON) -m venv $(@D)
	echo "import site; site.addsitedir('$$(echo $(abspath $(VENV))/lib/*/site-packages)')" \
		> $$(echo $(@D)/lib/*/site-packages)/project.pth
	$(@D)/bin/pip install -q --no-compile $(TORCH) "$(JAX)"
	touch $@

# Only on request: where matplotlib is installed, Keras imports it in every process.
$(VENV)/peers: $(INSTALLED)
	$(BIN)/pip install $$(sed -n 's/^bench = //p' pyproject.toml | tr -d '[]",')
	touch $@

# Bazel runs tools/generate.py, which needs the package's build requirements.
.tools/build/installed: pyproject.toml | compiler
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q --no-compile $$(sed -n '1,/^]/s/^ *"\(.*\)",$$/\1/p' pyproject.toml)
	touch $@

$(BAZEL_HOME):
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches Bazel."; exit 1; }
	micromamba create -qy -p $@ -c conda-forge bazel=$$(cat .bazelversion)
