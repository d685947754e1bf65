# What people do with a checkout. CMake does the building.
PYTHON ?= /usr/bin/python3
INSTALL_PACKAGES ?= scripts/install-packages.sh

.PHONY: all setup demo package test golden

all:
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build build

setup:
	$(INSTALL_PACKAGES) build demo

demo: setup
	$(MAKE) all
	examples/demo.sh build/whyslow

package:
	$(INSTALL_PACKAGES) build demo package
	$(MAKE) all
	$(PYTHON) packaging/package.py build

test:
	$(INSTALL_PACKAGES) build demo package test
	npm ci --prefix tests/viewer --include=dev --prefer-offline --loglevel=error
	$(MAKE) all
	cmake --preset sanitize $(CMAKE_FLAGS)
	cmake --build build-sanitize --target unit_tests
	ctest --test-dir build-sanitize --output-on-failure --parallel $$(nproc)
	$(PYTHON) -m pytest --numprocesses auto
	scripts/install-web-tools.sh
	npm --prefix web test

golden: all
	$(PYTHON) -m pytest tests/golden --write-golden
