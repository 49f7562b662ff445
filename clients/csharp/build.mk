# The tests share the Python client's daemon, relay and scenario runner, and Godot's puppet.
.PHONY: test-csharp-on-dotnet test-csharp-on-mono bench-csharp

FORGE_PACKAGES += dotnet-sdk=10
TEST_PACKAGES += mono-devel nodejs openssl python3-pytest
OTHER_TESTS += test-csharp
LINTS += lint-csharp

CSHARP_PYTEST = $(SYSTEM_PYTHON) -B -m pytest -q
CSHARP_LINT := clients/csharp/tests/test_lint.py

# Each half mostly waits, so they run side by side.
test-csharp: $(WORLDD) $(WORLDCTL)
	$(MAKE) --no-print-directory -j2 --output-sync test-csharp-on-dotnet test-csharp-on-mono

test-csharp-on-dotnet:
	$(CSHARP_PYTEST) clients/csharp --ignore $(CSHARP_LINT) -k 'not mono'

test-csharp-on-mono:
	$(CSHARP_PYTEST) clients/csharp --ignore $(CSHARP_LINT) -k mono

lint-csharp:
	$(CSHARP_PYTEST) $(CSHARP_LINT)

bench-csharp:
	PYTHONPATH=clients/python/tests $(SYSTEM_PYTHON) -B clients/csharp/tests/bench.py
