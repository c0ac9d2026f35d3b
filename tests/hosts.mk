# Real agent hosts, driven by a scripted model. They need micromamba and user namespaces.
HOSTS := .tools/hosts
HOSTS_NPM := PATH="$(abspath $(HOSTS))/env/bin:$$PATH" npm install --silent --no-audit --no-fund

.PHONY: hosts test-hosts lint-adapters

test-hosts: $(READY) $(NVIM) hosts
	ROPEWALK_TEST_NVIM=$(abspath $(NVIM)) $(BIN)/pytest -q tests/hosts $(ARGS)

hosts: $(HOSTS)/hosts/package-lock.json $(HOSTS)/pi/package-lock.json

$(HOSTS)/env/bin/tmux:
	micromamba create -q -y -p $(abspath $(HOSTS))/env -c conda-forge 'nodejs>=22.19' ripgrep tmux

$(HOSTS)/hosts/package-lock.json: | $(HOSTS)/env/bin/tmux
	$(HOSTS_NPM) --prefix $(HOSTS)/hosts @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
		opencode-ai@1.19.5 @google/gemini-cli@0.72.0

$(HOSTS)/pi/package-lock.json: | $(HOSTS)/env/bin/tmux
	$(HOSTS_NPM) --prefix $(HOSTS)/pi @earendil-works/pi-coding-agent@1.11.0

lint-adapters: $(VSCODE_MODULES)
	cd daemon/ropewalk/hosts/adapters && $(abspath $(VSCODE))/node_modules/.bin/biome check --error-on-warnings
