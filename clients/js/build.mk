JS_SOURCES := $(wildcard clients/js/worldd/*.js clients/js/worldd/netcode/*.js)
JS_MODULES := clients/js/node_modules/.package-lock.json
JS_TOOLS := clients/js/node_modules/.bin
JS_FILES := 'clients/{js,canvas}/**/*.js' 'docs/examples/**/*.{js,mjs}'
PRETTIER := $(JS_TOOLS)/prettier --print-width 100 --log-level warn

WEB_FILES += /worldd.js=clients/js/served.js
WEB_FILES += $(foreach file,$(JS_SOURCES),$(file:clients/js%=%)=$(file))
NPM_FOLDERS += clients/js
TEST_PACKAGES += nodejs npm chromium-headless-shell
OTHER_TESTS += test-js
LINTS += lint-js

.PHONY: demo-flock demo-three bench-js format-js js-methods

$(JS_MODULES):
	@echo "error: the npm packages of clients/js are missing; run \`make deps\`" >&2; exit 1

test-js: $(WORLDD) $(WORLDCTL) $(JS_MODULES)
	node --test clients/js/test/*.test.js

lint-js: $(JS_MODULES)
	$(PRETTIER) --check $(JS_FILES)
	$(JS_TOOLS)/eslint --config clients/js/eslint.config.js $(JS_FILES)
	$(JS_TOOLS)/tsc --project clients/js

format-js: $(JS_MODULES)
	$(PRETTIER) --write $(JS_FILES)

js-methods: $(WORLDD) $(JS_MODULES)
	RECORD=1 node --test clients/js/test/methods.test.js

bench-js: $(WORLDD) $(JS_MODULES)
	@node clients/js/bench/decode.js

demo-flock: $(WORLDD) $(JS_MODULES)
	@exec node docs/examples/flock/main.mjs

demo-three: $(WORLDD) $(JS_MODULES)
	@exec node docs/examples/three/serve.mjs
