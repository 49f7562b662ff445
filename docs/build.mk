# docs/methods.md is written from the table of methods, by `make docs`.
.PHONY: docs
LINTS += lint-docs
OTHER_TESTS += test-installed

$(BUILD)/method-reference: $(call objects,tests/support/method_reference.c) $(PROTOCOL_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(LDFLAGS) $^ $(PROTOCOL_LIBS) -o $@

docs: $(BUILD)/method-reference
	$< > docs/methods.md

lint-docs: $(BUILD)/method-reference
	@$< | diff docs/methods.md - || { echo "error: run \`make docs\`" >&2; exit 1; }

test-installed: all $(JS_MODULES)
	@rm -rf $(BUILD)/installed
	@$(MAKE) -s install PREFIX=$(abspath $(BUILD)/installed)
	INSTALLED=$(abspath $(BUILD)/installed) $(PYTHON) -m unittest discover -s tests/installed

include docs/examples/game/build.mk
include docs/examples/flights/build.mk
include docs/examples/arena/build.mk
