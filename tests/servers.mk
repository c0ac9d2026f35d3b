# Real language servers. They need micromamba and npm.
SERVERS := .tools/servers
SERVER_PROGRAMS := $(SERVERS)/python/bin/ty $(SERVERS)/node/package-lock.json $(SERVERS)/go/bin/gopls

.PHONY: test-servers server-accuracy

test-servers: $(READY) $(SERVER_PROGRAMS) $(SERVERS)/clang/bin/clangd
	$(BIN)/pytest -q tests/real_servers $(ARGS)

server-accuracy: $(READY) $(SERVER_PROGRAMS)
	$(BIN)/python -m tests.benchmarks.servers $(ARGS)

bench: $(SERVER_PROGRAMS) $(SERVERS)/serena/bin/serena $(SERVERS)/pyright/package-lock.json

$(SERVERS)/python/bin/ty:
	$(PYTHON) -m venv $(SERVERS)/python
	$(SERVERS)/python/bin/pip install -q ty==1.5.0

$(SERVERS)/node/package-lock.json:
	npm install --silent --no-audit --no-fund --prefix $(SERVERS)/node typescript@7.1.2

$(SERVERS)/go/bin/gopls:
	micromamba create -q -y -p $(abspath $(SERVERS))/go -c conda-forge go-nocgo=1.26 gopls

$(SERVERS)/clang/bin/clangd:
	micromamba create -q -y -p $(abspath $(SERVERS))/clang -c conda-forge clang-tools=22.1

$(SERVERS)/serena/bin/serena:
	$(PYTHON) -m venv $(SERVERS)/serena
	$(SERVERS)/serena/bin/pip install -q serena-agent==2.1.0

$(SERVERS)/pyright/package-lock.json:
	npm install --silent --no-audit --no-fund --prefix $(SERVERS)/pyright pyright@1.1.403
