INSPECTOR := clients/inspector
INSPECTOR_SOURCES := $(wildcard $(INSPECTOR)/src/*.* $(INSPECTOR)/src/*/*.* clients/js/worldd.js \
	clients/js/worldd/*.js) $(addprefix $(INSPECTOR)/,bundle.js package-lock.json tsconfig.json)

$(BUILD)/inspector/inspector.js $(BUILD)/inspector/inspector.css &: $(INSPECTOR_SOURCES) \
		| $(filter deps,$(MAKECMDGOALS))
	node $(INSPECTOR)/bundle.js $(BUILD)/inspector

# Without its npm packages the daemon still builds, and serves the plain canvas page at /.
ifneq ($(wildcard $(INSPECTOR)/node_modules)$(filter deps,$(MAKECMDGOALS)),)
WEB_FILES += /=$(INSPECTOR)/index.html /inspector.svg=$(INSPECTOR)/icon.svg \
	/inspector.js=$(BUILD)/inspector/inspector.js /inspector.css=$(BUILD)/inspector/inspector.css
endif

NPM_FOLDERS += $(INSPECTOR)
BUILD_PACKAGES += nodejs npm
TEST_PACKAGES += chromium-headless-shell
OTHER_TESTS += test-inspector
LINTS += lint-inspector

# A test spends half of its time waiting for the page's next read, so several run at once.
test-inspector: $(WORLDD)
	node --test --test-concurrency=3 $(wildcard $(INSPECTOR)/tests/*.test.js)

lint-inspector:
	cd $(INSPECTOR) && npx --no -- tsc && npx --no -- eslint . && \
		npx --no -- prettier --log-level warn --check src tests *.js

.PHONY: bench-inspector
bench-inspector: $(WORLDD)
	node $(INSPECTOR)/tests/bench.js
