TEST_PACKAGES += openssl python3-numpy python3-pandas python3-pip python3-pytest \
	python3-setuptools python3-uvloop python3-wheel
LINT_PACKAGES += python3-numpy
OTHER_TESTS += test-python
LINTS += lint-python-types

test-python: $(WORLDD)
	$(SYSTEM_PYTHON) -B -m pytest -q clients/python

lint-python-types:
	MYPYPATH=clients/python/src $(SYSTEM_PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy-python \
		clients/python/src/worldd $(wildcard docs/examples/python/*.py)
