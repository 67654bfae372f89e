# make test [TESTS='tests/slices.bats tests/unit/selection_test.c'] [TAGS=concurrent]

TESTS ?= $(wildcard tests/unit/*_test.c tests/*.bats)
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
CHOSEN_TESTS := $(patsubst %.c,$(BUILD)/%,$(TESTS))

.PHONY: test test-programs
test-programs: all $(filter $(UNIT_PROGRAMS),$(CHOSEN_TESTS))

test: test-programs
	@SLABFS=$(abspath $(BUILD))/slabfs TAGS='$(TAGS)' COMPILER='$(CC) $(C_STANDARD)' \
	    scripts/run-tests $(BUILD) $(CHOSEN_TESTS)

# A test that needs link flags of its own, such as --wrap, names them on a line "// link: FLAGS".
$(UNIT_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka $(shell sed -n 's|^// link: ||p' $*.c)
