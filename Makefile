# Each target installs what it needs under .env/. See docs/development.md.
.PHONY: build build-all run install package test test-tools lint format fuzz asan tsan bench chaos
.DELETE_ON_ERROR:

BUILD_TOOLS := .env/build/.installed
LINT_TOOLS := .env/lint/.installed
TEST_TOOLS := .env/test/.installed
DEPLOY_TOOLS := .env/deploy/.installed .env/prometheus/.installed
SDKS := tests/e2e/sdks/node_modules/.package-lock.json

PREFIX ?= /usr/local
DIST := dist
BINARY := build/bin/oncelog

build: build/build.ninja
	scripts/in-env ninja -C build oncelog

build-all: build/build.ninja
	scripts/in-env ninja -C build

run: build
	@scripts/run-example

install: build
	scripts/in-env scripts/package-tree "$(BINARY)" "$(DESTDIR)$(PREFIX)"

package: build
	scripts/in-env scripts/package "$(BINARY)" "$(DIST)"

test: build-all test-tools
	scripts/in-test-env python -m harness.with_broker scripts/in-env ctest --test-dir build --output-on-failure -j2
	scripts/in-test-env pytest --numprocesses 3 --dist worksteal $(ARGS)

test-tools: $(TEST_TOOLS) $(DEPLOY_TOOLS) $(SDKS)
	scripts/install-chromium
	scripts/install-debootstrap
	scripts/in-test-env tests/kafka/classpath.sh >/dev/null

# clang-tidy needs the generated headers.
lint: build-all $(LINT_TOOLS) $(TEST_TOOLS) $(DEPLOY_TOOLS) $(SDKS)
	scripts/in-test-env scripts/lint

format: $(LINT_TOOLS) $(TEST_TOOLS)
	git ls-files -z '*.cc' '*.h' | xargs -0 .env/lint/bin/clang-format -i
	scripts/in-test-env ruff format

bench: build $(TEST_TOOLS)
	scripts/in-test-env python -m bench $(ARGS)

chaos: build $(TEST_TOOLS)
	scripts/in-test-env python -m chaos $(ARGS)

fuzz: $(BUILD_TOOLS) .env/fuzz/.installed
	scripts/in-env cmake --preset fuzz
	scripts/in-env ninja -C build-fuzz fuzzer
	scripts/sanitized scripts/fuzz $(or $(SECONDS_EACH),60)

asan tsan: $(BUILD_TOOLS) test-tools
	scripts/in-env cmake --preset $@
	scripts/in-env ninja -C build-$@
	scripts/sanitized scripts/in-test-env python -m harness.with_broker \
	  scripts/in-env ctest --test-dir build-$@ --output-on-failure -j2 -E fails_without

build/build.ninja: | $(BUILD_TOOLS)
	scripts/in-env cmake --preset release

build build-all: $(BUILD_TOOLS)

$(BUILD_TOOLS): environment.yml scripts/install-datasketches
	scripts/install-env $< $(@D)
	scripts/in-env scripts/install-datasketches
	touch $@

.env/prometheus/.installed:
	scripts/install-prometheus $(@D)
	touch $@

.env/%/.installed: environment-%.yml
	scripts/install-env $< $(@D)
	touch $@

$(SDKS): tests/e2e/sdks/package-lock.json | $(TEST_TOOLS)
	scripts/in-test-env npm ci --prefix $(<D) --ignore-scripts
