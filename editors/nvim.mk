# To test another Neovim: make test-nvim NVIM=/path/to/nvim
NVIM ?= .tools/nvim/bin/nvim
LUA_TOOLS := .tools/lua/bin

.PHONY: test-nvim stress-nvim lint-nvim

test-nvim: $(READY) $(NVIM)
	ROPEWALK_TEST_NVIM=$(abspath $(NVIM)) $(BIN)/pytest -q tests/editors/nvim

stress-nvim: $(READY) $(NVIM)
	ROPEWALK_TEST_NVIM=$(abspath $(NVIM)) $(BIN)/pytest -q -s --stress --timeout 1800 tests/editors/nvim

lint-nvim: $(LUA_TOOLS)/selene
	cd editors/nvim && $(abspath $(LUA_TOOLS))/selene lua
	$(LUA_TOOLS)/stylua --check editors/nvim

.tools/nvim/bin/nvim:
	micromamba create -q -y -p $(abspath .tools/nvim) -c conda-forge nvim=0.12

$(LUA_TOOLS)/selene:
	micromamba create -q -y -p $(abspath .tools/lua) -c conda-forge selene=0.29 stylua=2.5
