# Editors with no plugin of ours: Neovim's built-in LSP client, and Helix in tmux.
.PHONY: test-plain-editors

test-plain-editors: $(READY) $(NVIM) .tools/helix/bin/hx
	ROPEWALK_TEST_NVIM=$(abspath $(NVIM)) $(BIN)/pytest -q tests/editors/plain

.tools/helix/bin/hx:
	micromamba create -q -y -p $(abspath .tools/helix) -c conda-forge helix=25.07 tmux
