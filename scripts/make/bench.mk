# make bench [ROWS='module row glob'] [SCALE=0.1] [RUNS=3] [BENCH_INPUTS=DIR] [BENCH_FLAGS=--sort]
# make scaling [JOBS='name glob']

PYTHON ?= /usr/bin/python3
SCALE ?= 1
RUNS ?= 3
BENCH_INPUTS ?= $(BUILD)/bench/inputs
BENCH_PROGRAMS := $(patsubst scripts/%.c,$(BUILD)/%,$(wildcard scripts/bench/*.c))

.PHONY: bench
bench: all $(BENCH_PROGRAMS)
	@set -f; PYTHONPATH=scripts $(PYTHON) -B -m bench --build $(BUILD) --inputs $(BENCH_INPUTS) \
	    --scale $(SCALE) --runs $(RUNS) $(BENCH_FLAGS) $(ROWS)

$(BENCH_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/scripts/bench/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: scaling
scaling: all $(BUILD)/bench/lock_times.so
	@set -f; PYTHONPATH=scripts $(PYTHON) -B -m bench.scaling --build $(BUILD) \
	    --inputs $(BENCH_INPUTS) --scale $(SCALE) $(JOBS)

$(BUILD)/bench/lock_times.so: scripts/bench/scaling/lock_times.c
	@mkdir -p $(@D)
	$(CC) $(C_STANDARD) $(COMPILE) $(CFLAGS) -shared -fPIC -o $@ $<
