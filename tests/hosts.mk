# Real agent hosts, driven by a scripted model. They need micromamba and user namespaces.
HOSTS := .tools/hosts
HOSTS_NPM := PATH="$(abspath $(HOSTS))/env/bin:$$PATH" npm install --silent --no-audit --no-fund
HOSTS_PYTEST = ROPEWALK_TEST_NVIM=$(abspath $(NVIM)) $(BIN)/pytest -q

.PHONY: hosts test-hosts test-hosts-hooks test-hosts-tools test-hosts-rest lint-adapters

# In three parts at once, since a host spends much of its time waiting.
test-hosts: $(READY) $(NVIM) hosts
	$(MAKE) --no-print-directory -j3 -O -k test-hosts-hooks test-hosts-tools test-hosts-rest

test-hosts-hooks:
	$(HOSTS_PYTEST) tests/hosts/test_hooks*.py

test-hosts-tools:
	$(HOSTS_PYTEST) tests/hosts/test_own_tools.py tests/hosts/test_own_tools_on_screen.py

test-hosts-rest:
	$(HOSTS_PYTEST) tests/hosts --ignore-glob '*/test_hooks*' --ignore-glob '*/test_own_tools.py' \
		--ignore-glob '*/test_own_tools_on_screen.py'

hosts: $(HOSTS)/hosts/package-lock.json $(HOSTS)/pi/package-lock.json

$(HOSTS)/env/bin/tmux:
	micromamba create -q -y -p $(abspath $(HOSTS))/env -c conda-forge nodejs=26 ripgrep tmux

$(HOSTS)/hosts/package-lock.json: | $(HOSTS)/env/bin/tmux
	$(HOSTS_NPM) --prefix $(HOSTS)/hosts @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
		opencode-ai@1.19.5 @google/gemini-cli@0.72.0

$(HOSTS)/pi/package-lock.json: | $(HOSTS)/env/bin/tmux
	$(HOSTS_NPM) --prefix $(HOSTS)/pi @earendil-works/pi-coding-agent@1.12.0

lint-adapters: $(VSCODE_MODULES)
	cd daemon/ropewalk/hosts/adapters && $(abspath $(VSCODE))/node_modules/.bin/biome check --error-on-warnings
