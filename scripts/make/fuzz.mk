# make fuzz [FUZZERS='slice glove'] [FUZZ_SECONDS=600]
# Without FUZZ_SECONDS each target gets a fixed number of inputs from a fixed seed.

FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/tests/fuzz/%_fuzz)
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link $(MEMORY_CHECKS)

.PHONY: fuzz run-fuzzers
fuzz:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz $(CLANG) \
	    CFLAGS='$(FUZZ_CFLAGS)' run-fuzzers

run-fuzzers: $(FUZZ_PROGRAMS)
	@FUZZ_SECONDS=$(FUZZ_SECONDS) scripts/run-fuzzers $(BUILD) $(FUZZERS)

$(FUZZ_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)
