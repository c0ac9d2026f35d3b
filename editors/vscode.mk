VSCODE := editors/vscode
VSCODE_MODULES := $(VSCODE)/node_modules/.package-lock.json
CODE_SERVER := .tools/code-server/bin/code-server

.PHONY: vsix lint-vscode test-vscode stress-vscode chromium

vsix: $(VSCODE_MODULES)
	mkdir -p dist
	cd $(VSCODE) && npm run --silent package -- --out ../../dist/ropewalk.vsix

lint-vscode: $(VSCODE_MODULES)
	cd $(VSCODE) && npm run --silent lint

test-vscode: $(READY) vsix $(CODE_SERVER) $(NVIM) chromium
	ROPEWALK_TEST_NVIM=$(abspath $(NVIM)) $(BIN)/pytest -q tests/editors/vscode

stress-vscode: $(READY) vsix $(CODE_SERVER) chromium
	$(BIN)/pytest -q -s --stress --timeout 7200 tests/editors/vscode -m trial

$(VSCODE_MODULES): $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(CODE_SERVER):
	micromamba create -q -y -p $(CURDIR)/.tools/code-server -c conda-forge code-server

chromium:
	command -v chromium || { apt-get update -qq && \
		apt-get install -qq -y --no-install-recommends chromium fonts-dejavu-core; }
