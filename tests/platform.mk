# A disk that folds names needs FUSE. Windows Python runs under Wine, and needs micromamba.
WINDOWS := .tools/windows
WINDOWS_PACKAGES := $(WINDOWS)/python/Lib/site-packages
FOR_WINDOWS := --python-platform windows --python-version $(PYTHON_VERSION) --only-binary :all:

.PHONY: test-folding test-windows test-wheels fuse wine

# The FUSE disk works by whole paths, so the "overlong" cases cannot make their deep folders on it.
test-folding: $(READY) fuse
	$(BIN)/pytest -q --folding tests/platform/test_spellings.py tests/platform/test_folding_disk.py \
		tests/workspace tests/server -k 'not (hard_to_resolve and overlong)'

test-windows: $(READY) $(WINDOWS)/python.sh
	rm -rf $(WINDOWS)/wheel
	$(BIN)/python -m build --wheel --outdir $(WINDOWS)/wheel > /dev/null
	$(BIN)/uv pip install -q $(FOR_WINDOWS) --target $(WINDOWS_PACKAGES) -c constraints.txt \
		-r pyproject.toml pip pytest pytest-asyncio pytest-lsp pytest-timeout hypothesis
	$(WINDOWS)/python.sh -m pip install -q --no-index --no-deps --force-reinstall \
		--no-warn-script-location $(WINDOWS)/wheel/*.whl
	$(WINDOWS)/python.sh -X utf8 -m pytest -q -p tests.platform.on_windows $(ARGS)

test-wheels: $(READY)
	for system in aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc; do \
		$(BIN)/uv pip compile -q --only-binary :all: --python-platform $$system \
			--python-version $(PYTHON_VERSION) pyproject.toml > /dev/null || exit; \
	done

$(WINDOWS)/python.sh: .python-version | wine
	tests/platform/install-windows-python $(WINDOWS) $(PYTHON_VERSION)

fuse:
	command -v fusermount3 || { apt-get update -qq && apt-get install -qq -y fuse3; }

wine:
	command -v wine && command -v x86_64-w64-mingw32-ld || { apt-get update -qq && \
		apt-get install -qq -y --no-install-recommends wine wine64 binutils-mingw-w64-x86-64; }
