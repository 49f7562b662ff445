GAME := docs/examples/game
export GAME_FLOCK := $(abspath $(BUILD)/game/flock.so)
GAME_NEEDS := $(WORLDD) $(GAME_FLOCK) $(JS_MODULES)

TEST_PACKAGES += nodejs npm chromium-headless-shell
LINT_PACKAGES += lua-check
OTHER_TESTS += test-game
LINTS += lint-lua

.PHONY: demo bench-game

$(GAME_FLOCK): $(call objects,$(GAME)/flock.c)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) $^ -lm -o $@

# GAME_FLAGS are those of main.mjs or bench.mjs, such as "--creatures 20000".
ifeq ($(filter deps,$(MAKECMDGOALS)),)
demo: $(GAME_NEEDS)
	@exec node $(GAME)/main.mjs $(GAME_FLAGS)
else
# A second make, which starts once the packages are there, and so finds their files under -j too.
demo: deps
	@exec $(MAKE) --no-print-directory demo
endif

bench-game: $(GAME_NEEDS)
	@node $(GAME)/bench.mjs $(GAME_FLAGS)

test-game: $(GAME_NEEDS)
	node --test $(GAME)/test/*.test.js

lint-lua:
	luacheck --quiet --config .ci/luacheckrc $(call sources,*.lua)
