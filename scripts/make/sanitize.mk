# make test-address: the suite under AddressSanitizer and UndefinedBehaviorSanitizer
# make coverage:     the lines of src/ and mount/ which that run reached
# make test-thread:  the tests tagged `concurrent` under ThreadSanitizer

MINIMUM_COVERAGE := 90
PROFILES := $(abspath $(BUILD))/address/profiles

# clang, because gcc's UndefinedBehaviorSanitizer ignores log_path beside AddressSanitizer.
# Shared libraries, so that libhdf5's own leaks can be told by its name.
SANITIZE = $(MAKE) --no-print-directory BUILD=$(BUILD)/$* $(CLANG) STATIC=no \
           SLABFS_SANITIZER=$* CFLAGS='-O1 -g -fno-omit-frame-pointer $(SANITIZE_$*)'
SANITIZE_thread := -fsanitize=thread
# The checks left out need the C++ runtime, which slabfs does not link.
MEMORY_CHECKS := -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all
# With %c the counters live in the file, so a worker that is killed still counts.
SANITIZE_address := $(MEMORY_CHECKS) -fcoverage-mapping \
                    -fprofile-instr-generate=$(PROFILES)/%m%c.profraw \
                    -mllvm -runtime-counter-relocation -Wno-unused-command-line-argument

.PHONY: build-address build-thread test-address test-thread coverage
build-address build-thread: build-%:
	@+$(SANITIZE) test-programs

test-address: test-%:
	@$(RM) -r $(PROFILES)
	@+$(SANITIZE) test

test-thread: test-%:
	@+$(SANITIZE) test TAGS=concurrent

coverage:
	@scripts/check-coverage $(BUILD)/address $(MINIMUM_COVERAGE) $(LLVM)
