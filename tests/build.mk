TEST_PACKAGES += curl libcmocka-dev libcjson-dev openssl python3-fastjsonschema python3-pytest python3-pytest-xdist \
	python3-yaml
# A cluster needs a newer NATS than Debian's releases have. Replicas are tested with the release's own.
SERVER_PACKAGES += caddy nginx promtool|prometheus nats-server/forky nats-server@old
RIG_OBJECTS := $(call objects,tests/support/rig.c tests/support/past_disk.c) $(PROTOCOL_OBJECTS) $(CORE_OBJECTS)
CLUSTER_RIG_OBJECTS := $(call objects,tests/support/cluster_rig.c tests/support/model_log.c)
WIRE_OBJECTS := $(call objects,tests/support/fake_socket.c server/base/log.c) $(TRANSPORT_OBJECTS)
LUA_OBJECTS := $(call objects,$(wildcard server/lua/*.c))
LUA_LIBS := -l:liblua5.4.a -luv
PYTHON := PYTHONPATH=tests/support $(SYSTEM_PYTHON) -B

# Unit tests: a cmocka program for each tests/unit/test_*.c.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(RIG_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lcmocka $(TRANSPORT_LIBS) $(PROTOCOL_LIBS) -o $@

$(BUILD)/tests/unit/test_cluster: $(CLUSTER_RIG_OBJECTS)
$(BUILD)/tests/unit/test_timeouts: $(WIRE_OBJECTS)

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit; done

# The seeded simulation. `make test-simulation SEEDS="1000 500"` runs 500 from 1000 on.
$(BUILD)/tests/puppet: $(call objects,tests/simulation/puppet.c) $(RIG_OBJECTS) $(LUA_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(LUA_LIBS) $(PROTOCOL_LIBS) -o $@

$(BUILD)/tests/cluster_puppet: $(call objects,tests/simulation/cluster_puppet.c server/base/log.c) \
		$(CLUSTER_RIG_OBJECTS) $(RIG_OBJECTS) $(LUA_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(LUA_LIBS) $(PROTOCOL_LIBS) -o $@

test-simulation: $(BUILD)/tests/puppet $(BUILD)/tests/cluster_puppet
	$(PYTHON) tests/simulation/simulate.py $< $(SEEDS)
	$(PYTHON) tests/simulation/players.py $< $(SEEDS)
	$(PYTHON) tests/simulation/twins.py $< $(or $(SEEDS),0 12)
	$(PYTHON) tests/simulation/past.py $< $(SEEDS)
	$(PYTHON) tests/simulation/greed.py $< $(SEEDS)
	$(PYTHON) tests/simulation/ordering.py $< $(SEEDS)
	$(PYTHON) tests/simulation/matches.py $< $(SEEDS)
	$(PYTHON) tests/simulation/netcode.py $< $(SEEDS)
	$(PYTHON) tests/simulation/cluster.py $(BUILD)/tests/cluster_puppet $(SEEDS)

# The real daemon over sockets. `make test-e2e ONLY=storage` runs the tests whose names hold that.
$(BUILD)/tests/faults.so: tests/e2e/faults.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -O2 $(WARNINGS) -shared -fPIC $< -o $@

ifneq ($(findstring -fsanitize=thread,$(OPTIMIZE)),)
$(BUILD)/worldd: $(call objects,tests/e2e/thread_sanitizer.c)
endif

test-e2e: $(WORLDD) $(BUILD)/tests/faults.so
	FAULTS=$(abspath $(BUILD)/tests/faults.so) $(PYTHON) -m pytest -q -n 4 -p no:cacheprovider tests/e2e \
		$(if $(ONLY),-k $(ONLY))

# A cluster under a seeded schedule of faults: one brief seed, or with SEEDS="1 20" twenty full ones.
test-chaos: $(WORLDD)
	$(PYTHON) tests/chaos/chaos.py $(or $(SEEDS),--brief 0 1)

# The same without the fence, where the checker must find the harm.
.PHONY: test-unfenced
test-unfenced: $(WORLDD)
	$(PYTHON) tests/chaos/chaos.py --unfenced $(or $(SEEDS),0 1)

NATIVE_TESTS += test-unit test-simulation test-e2e test-chaos

# Fuzzing, with clang. `make fuzz FUZZ_FLAGS=-max_total_time=600` gives each ten minutes.
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_FLAGS ?= -seed=1 -runs=10000
LINT_PACKAGES += clang libclang-rt-dev

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(call objects,tests/fuzz/stage.c) $(RIG_OBJECTS) $(WIRE_OBJECTS) \
		$(LUA_OBJECTS) $(call objects,$(wildcard server/jwt/*.c))
	$(CC) $(LDFLAGS) -fsanitize=fuzzer $^ $(LUA_LIBS) -lcjose $(TRANSPORT_LIBS) $(PROTOCOL_LIBS) -o $@

$(BUILD)/fuzz_cluster: $(CLUSTER_RIG_OBJECTS)

# Each of its runs is a cluster's life.
run-fuzzer-cluster: FUZZ_FLAGS := $(subst -runs=10000,-runs=500,$(FUZZ_FLAGS))

# worldctl's JSON helpers have the same names as the daemon's, so this one stands apart.
$(BUILD)/fuzz_import: $(call objects,tests/fuzz/fuzz_import.c clients/c/text.c clients/c/json.c \
		$(addprefix clients/cli/import/,csv.c names.c number.c reader.c reader_json.c scan.c) \
		clients/cli/base/pool.c clients/cli/base/terminal.c)
	$(CC) $(LDFLAGS) -fsanitize=fuzzer $^ -lcjson -lm -o $@

.PHONY: fuzz
fuzz:
	$(MAKE) $(FUZZERS:%=run-fuzzer-%) BUILD=$(BUILD)/fuzz CC=clang CXX=clang++ WEB_FILES= \
		OPTIMIZE="-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"

run-fuzzer-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	$< $(FUZZ_FLAGS) -verbosity=0 -print_final_stats=1 -max_len=4096 -timeout=20 -rss_limit_mb=4096 -print_funcs=0 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/seeds/$*

include $(wildcard tests/bench/build.mk)
