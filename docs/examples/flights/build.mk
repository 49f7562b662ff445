FLIGHTS := docs/examples/flights
FLIGHTS_MODULES := $(FLIGHTS)/node_modules/.package-lock.json
FLIGHTS_NEEDS := $(WORLDD) $(JS_MODULES) $(FLIGHTS_MODULES)

NPM_FOLDERS += $(FLIGHTS)
OTHER_TESTS += test-flights

.PHONY: demo-flights

$(FLIGHTS_MODULES):
	@echo "error: the npm packages of $(FLIGHTS) are missing; run \`make deps\`" >&2; exit 1

# Make exports the variables of its command line, so the shell can quote the names of the files.
ifeq ($(filter deps,$(MAKECMDGOALS)),)
demo-flights: $(FLIGHTS_NEEDS)
	@exec node $(FLIGHTS)/main.mjs $${AIRCRAFT:+--aircraft="$$AIRCRAFT"} -- \
		$${AIRPORTS:+"$$AIRPORTS"} $${ROUTES:+"$$ROUTES"}
else
# A second make, as for `demo`.
demo-flights: deps
	@exec $(MAKE) --no-print-directory demo-flights
endif

test-flights: $(FLIGHTS_NEEDS) $(WORLDCTL)
	node --test $(FLIGHTS)/test/*.test.js

# lint-js and lint-lua cover every example. The first needs the types of this one's packages.
lint-js: $(FLIGHTS_MODULES)
