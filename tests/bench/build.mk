# `make bench ONLY="frame regions"` runs some of the daemon's measures. `make soak` takes ten minutes.
BENCH_PACKAGES := redis-tools python3-matplotlib
.PHONY: bench bench-deps bench-core bench-daemon soak

bench-deps: deps
	@.ci/install.sh "$(BENCH_PACKAGES)" "" ""

$(BUILD)/tests/bench-core: $(call objects,tests/bench/core.c) $(BUILD)/libworldd.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lm -o $@

$(BUILD)/tests/bare-writes: $(call objects,tests/bench/bare_writes.c)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -o $@

bench-core: $(BUILD)/tests/bench-core
	@$<

bench-daemon: $(WORLDD) $(BUILD)/tests/bare-writes
	@BUILD=$(BUILD) $(PYTHON) tests/bench/bench.py $(ONLY)

# One at a time, under -j too.
bench:
	@for part in bench-deps $(if $(ONLY),bench-daemon,bench-core bench-daemon bench-js bench-inspector bench-game); \
		do $(MAKE) -s $$part || exit; done

soak: $(WORLDD)
	@$(PYTHON) tests/bench/soak.py
