# `make` builds build/clustersim and installs nothing. `make demo`, `make test`, `make lint` and
# `make bench` first install any missing packages. For `make install`, see packaging/.

BUILD ?= build
# The hot loops run only a few iterations each, so vectorising them costs more than it saves.
CFLAGS ?= -O3 -fno-tree-loop-vectorize -flto=auto
PYTHON ?= /usr/bin/python3

SONAME := libclustersim.so.1
PACKAGES := glib-2.0 gsl zlib libdeflate hdf5 yaml-0.1 libarchive jansson sqlite3
# Library headers are system headers, so that the warning flags apply only to this project's code.
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBRARIES := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lhdf5_hl -lcsv -lm
# Disabling floating-point contraction makes scores, and thus schedules, identical on every CPU.
LANGUAGE := -std=c23 -D_GNU_SOURCE -ffp-contract=off -I. -Iinclude $(LIBRARY_FLAGS)
# The program and the shared library use the same objects. Only the public header's functions are
# exported, so -fPIC does not prevent inlining of the others.
SHARED_FLAGS := -fPIC -fvisibility=hidden
WARNINGS := -Wall -Wextra -Wshadow -Werror
COMPILE = $(CC) $(LANGUAGE) $(SHARED_FLAGS) $(WARNINGS) $(CFLAGS)
# Parsing glib.h takes longer than compiling a typical source file.
PRECOMPILED_HEADER := $(BUILD)/precompiled.h

find_sources = $(sort $(shell find $(1) -name '$(2)'))
to_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

CLI_SOURCES := $(call find_sources,sim/cli,*.c)
LIBRARY_SOURCES := $(filter-out $(CLI_SOURCES),$(call find_sources,sim policies,*.c))
LIBRARY_OBJECTS := $(call to_objects,$(LIBRARY_SOURCES))
# The tests build these out of tree, against the public headers.
EXTERNAL_SOURCES := $(call find_sources,examples tests/policies/plugin/modules,*.c)
TEST_SOURCES := $(call find_sources,tests,test_*.c)
SUPPORT_SOURCES := $(filter-out $(TEST_SOURCES) $(EXTERNAL_SOURCES),$(call find_sources,tests,*.c))
SOURCES := $(CLI_SOURCES) $(LIBRARY_SOURCES) $(TEST_SOURCES) $(SUPPORT_SOURCES) $(EXTERNAL_SOURCES)
TESTS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
JOBS := -j$(shell nproc)

.PHONY: all demo test test-slurm test-kubernetes test-kube-scheduler notebooks picture sanitize fuzz lint bench clean
.PHONY: coverage prerequisites programs tidy
.SECONDARY:

all: $(BUILD)/clustersim

# Clang 22 is accepted because `make fuzz` needs it.
prerequisites:
	@printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | \
		$(CC) -std=c23 -E - >/dev/null 2>&1 || { \
		echo "clustersim is written in C23 and requires GCC 16 or later, but $(CC) is:"; \
		$(CC) --version 2>&1 | head -n 1; \
		echo "Install GCC 16 and select it with CC, for example: make CC=gcc-16"; exit 1; } >&2
	@{ pkg-config --exists $(PACKAGES) && $(CC) $(LANGUAGE) -include csv.h -E - </dev/null; } \
		>/dev/null 2>&1 || { \
		echo "pkg-config or a library is missing ($(PACKAGES) libcsv)."; \
		echo "Run scripts/setup.sh build, and then make again."; exit 1; } >&2

$(PRECOMPILED_HEADER).gch: Makefile | prerequisites
	@mkdir -p $(@D)
	@echo '#include <glib.h>' >$(PRECOMPILED_HEADER)
	@$(COMPILE) -x c-header $(PRECOMPILED_HEADER) -o $@

$(BUILD)/obj/%.o: %.c $(PRECOMPILED_HEADER).gch
	@mkdir -p $(@D); echo "cc $<"; \
		$(COMPILE) $(OBJECT_FLAGS) -pipe -include $(PRECOMPILED_HEADER) -MMD -MP -c $< -o $@

# Each built-in module needs a unique name for its descriptor symbol.
$(BUILD)/obj/policies/modules/%.o: OBJECT_FLAGS = -Dclustersim_module=$(basename $(@F))_module
$(BUILD)/obj/tests/%.o: OBJECT_FLAGS = -O1 -fno-lto
# This code runs once per command, so optimising it would only lengthen the build.
COLD_SOURCES := $(call find_sources,sim/cli sim/output/json sim/output/text \
	$(wildcard policies/diagnostics policies/*/diagnostics),*.c)
$(call to_objects,$(COLD_SOURCES)): OBJECT_FLAGS = -Og -fno-lto

$(BUILD)/clustersim: $(call to_objects,$(CLI_SOURCES)) $(LIBRARY_OBJECTS) | $(BUILD)/python
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/$(SONAME): sim/capi/library.map $(LIBRARY_OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(SHARED_FLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--no-undefined \
		-Wl,--version-script=$< $(LIBRARY_OBJECTS) $(LIBRARIES) -o $@
	@ln -sf $(SONAME) $(BUILD)/libclustersim.so

# `clustersim report` finds the Python package through this link.
$(BUILD)/python:
	@mkdir -p $(@D)
	@ln -sfnr scripts $@

# Link-time optimisation runs once here, and not once for each test program.
$(BUILD)/library.o: $(LIBRARY_OBJECTS)
	@echo "link $@"
	@$(CC) $(filter-out --coverage,$(CFLAGS)) -r -flinker-output=nolto-rel $^ -o $@

# `ar q` appends instead of replacing, because objects in different directories have the same name.
$(BUILD)/libsupport.a: $(call to_objects,$(SUPPORT_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/libsupport.a $(BUILD)/library.o
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) -fno-lto $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

programs: $(BUILD)/clustersim $(BUILD)/$(SONAME) $(TESTS)

# The following targets build in a sub-make, so that pkg-config sees the packages just installed.
demo:
	@scripts/setup.sh build
	@$(MAKE) -s $(JOBS) all
	$(BUILD)/clustersim compare examples/demo.yaml
	@echo; echo "Verifying a policy with a deliberate defect. A broken promise is expected:"
	$(BUILD)/clustersim verify examples/short-notice.yaml; test $$? -eq 1
	@echo; echo "Verifying the same policy with the suggested fix:"
	$(BUILD)/clustersim verify examples/short-notice.yaml --set policy.preemption.checkpoint.notice=200s

test:
	@scripts/setup.sh build test
	@$(MAKE) -s $(JOBS) programs
	@CLUSTERSIM=$(abspath $(BUILD)/clustersim) PYTHON=$(PYTHON) scripts/run-tests.sh $(TESTS)

# Tests against a real Slurm, Kubernetes API server or kube-scheduler, which they start and stop.
test-slurm test-kubernetes test-kube-scheduler: test-%:
	@scripts/setup.sh build test $(subst kube-scheduler,kubernetes,$*)
	@$(MAKE) -s $(JOBS) all
	@CLUSTERSIM=$(abspath $(BUILD)/clustersim) scripts/on-loopback.sh \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/live/check_$*.py

notebooks:
	@scripts/setup.sh build notebooks
	@$(MAKE) -s $(JOBS) all
	@CLUSTERSIM=$(abspath $(BUILD)/clustersim) PYDEVD_DISABLE_FILE_VALIDATION=1 \
		$(PYTHON) scripts/run_notebooks.py $(BUILD)/notebooks

picture:
	@scripts/setup.sh build python
	@$(MAKE) -s $(JOBS) all
	@CLUSTERSIM=$(abspath $(BUILD)/clustersim) $(PYTHON) scripts/draw_demo.py docs/demo.png

sanitize:
	@$(MAKE) -s test BUILD=$(BUILD)/sanitize \
		CFLAGS="-O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"

# $(BUILD)/coverage/lines.txt lists the uncovered lines. It includes lines that run only in the
# worker processes of sweep and verify, which are killed before they write their coverage data.
coverage:
	@scripts/setup.sh coverage
	@if [ -d $(BUILD)/coverage ]; then find $(BUILD)/coverage -name '*.gcda' -delete; fi
	@$(MAKE) -s test BUILD=$(BUILD)/coverage CFLAGS="-O1 --coverage"
	@gcovr $(JOBS) --filter sim/ --filter policies/ --print-summary --gcov-ignore-parse-errors \
		-o $(BUILD)/coverage/lines.txt $(BUILD)/coverage/obj

# FUZZ selects fuzz targets, by their directory names in tests/fuzz/seeds. The default is all.
FUZZ_SECONDS ?= 20
fuzz:
	@scripts/setup.sh build fuzz
	@$(MAKE) -s $(JOBS) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang-22 WARNINGS=-w \
		CFLAGS="-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
	@scripts/fuzz.sh $(BUILD)/fuzz/fuzzer $(FUZZ_SECONDS) $(FUZZ)

$(BUILD)/fuzzer: $(call to_objects,tests/fuzz/fuzzer.c tests/fuzz/targets.c) $(LIBRARY_OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) -o $@

lint:
	@scripts/setup.sh build test lint
	clang-format-22 --dry-run --Werror $$(find include sim policies tests examples -name '*.[ch]')
	scripts/check-includes.sh
	$(PYTHON) -m flake8 scripts tests examples
	$(PYTHON) -m mypy --strict --config-file=scripts/pyproject.toml --cache-dir=$(BUILD)/mypy scripts
	@$(MAKE) -s $(JOBS) tidy

tidy: $(patsubst %.c,$(BUILD)/tidy/%,$(SOURCES))

$(BUILD)/tidy/%: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy-22 --quiet $< -- $(LANGUAGE) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

bench:
	@scripts/setup.sh build python bench
	@$(MAKE) -s $(JOBS) all
	@$(PYTHON) scripts/bench.py $(BUILD)/clustersim $(BENCH)

include packaging/packaging.mk

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call to_objects,$(SOURCES)))
