# Installation and packaging targets, included by the Makefile.

PREFIX ?= /usr/local
export PREFIX DESTDIR

VERSION = $(shell sed -n 's/^.define CLUSTERSIM_VERSION "\(.*\)"/\1/p' sim/util/version.h)
PACKAGING_ENVIRONMENT = BUILD=$(BUILD) SONAME=$(SONAME) VERSION=$(VERSION) PYTHON=$(PYTHON)
GENERATED_FILES := $(addprefix $(BUILD)/,scenario.schema.json clustersim.1 clustersim.bash)

.PHONY: installable install uninstall deb wheel test-install

installable: $(BUILD)/clustersim $(BUILD)/$(SONAME) $(GENERATED_FILES)

# The schema, man page and completion are generated from the program, so they always match it.
$(BUILD)/scenario.schema.json: $(BUILD)/clustersim
	@$< schema >$@.new && mv $@.new $@

$(BUILD)/clustersim.1 $(BUILD)/clustersim.bash: $(BUILD)/clustersim scripts/generate_man_page.py
	@$(PYTHON) scripts/generate_man_page.py $< $(suffix $@) >$@.new && mv $@.new $@

install: installable
	@$(PACKAGING_ENVIRONMENT) packaging/install.sh install

uninstall:
	@$(PACKAGING_ENVIRONMENT) packaging/install.sh uninstall

deb:
	@scripts/setup.sh build package
	@$(MAKE) -s $(JOBS) installable
	@$(PACKAGING_ENVIRONMENT) packaging/deb.sh

# The wheel is built from a copy, because setuptools writes build files into the source directory.
wheel:
	@scripts/setup.sh package
	@rm -rf $(BUILD)/wheel && mkdir -p $(BUILD)/wheel
	@cp -R LICENSE scripts/pyproject.toml scripts/clustersim $(BUILD)/wheel
	@cd $(BUILD)/wheel && $(PYTHON) -m build --wheel --no-isolation --outdir .. . >log 2>&1 || \
		{ cat log; exit 1; }
	@echo "Built $(BUILD)/clustersim-$(VERSION)-py3-none-any.whl"

test-install:
	@scripts/setup.sh build test package
	@$(MAKE) -s $(JOBS) installable
	@CLUSTERSIM=$(abspath $(BUILD)/clustersim) \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/packaging/check_install.py
