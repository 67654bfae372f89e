# make lint, or one part of it: make lint-tidy [C_FILES='src/view/*.c']

CODE_DIRECTORIES := $(wildcard src mount tests scripts examples packaging .ci)
find_code = $(sort $(shell find $(CODE_DIRECTORIES) -type f \( $(1) \)))
C_FILES ?= $(call find_code,-name '*.[ch]' -o -name '*.cc')
PYTHON_FILES = $(call find_code,-name '*.py')
SHELL_FILES = $(call find_code,-name '*.bats' -o -name '*.bash') \
              $(shell grep -rlE '^#!/bin/(ba)?sh' --exclude='*.bats' $(CODE_DIRECTORIES))
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c %.cc,$(wildcard $(C_FILES))))

.PHONY: lint lint-format lint-tidy lint-shell lint-python lint-layers
lint: lint-format lint-layers lint-shell lint-python lint-tidy

lint-format:
	@clang-format-$(LLVM) --dry-run --Werror $(C_FILES)

lint-layers:
	@scripts/check-layers

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-python:
	@$(PYTHON) -m flake8 $(PYTHON_FILES)
	@$(PYTHON) -m mypy --cache-dir $(BUILD)/mypy $(filter-out tests/%,$(PYTHON_FILES))

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: % .clang-tidy $(wildcard src/*/*.h src/*/*/*.h mount/*.h)
	@mkdir -p $(@D)
	@clang-tidy-$(LLVM) --quiet $< -- $(if $(filter %.cc,$<),$(CXX_STANDARD),$(C_STANDARD)) $(INCLUDES) \
	    $(DEFINES) -Wall -Wextra -fno-caret-diagnostics
	@touch $@
