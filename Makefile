PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target

BINARY := $(CARGO_TARGET_DIR)/release/agentwatch
DIST := $(CARGO_TARGET_DIR)/dist
BIN := $(DESTDIR)$(PREFIX)/bin
SHARE := $(DESTDIR)$(PREFIX)/share

.PHONY: build demo test test-system lint bench install dist

build:
	$(CARGO) build --release --locked

demo: build
	"$(BINARY)" --home fixtures/demo --once --since 2020-01-01

test:
	$(CARGO) test --locked

# The tests that need outside programs. Each names them in its `#[ignore]`.
test-system:
	$(CARGO) test --locked -- --ignored

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings

# FILTER is a part of a group's name, then perhaps of a row's: make bench FILTER="usual json"
bench:
	$(CARGO) bench --locked --bench bench -- $(FILTER)

install: build
	install -d "$(BIN)"
	install -m 755 "$(BINARY)" "$(BIN)/agentwatch"
	for name in agent-launch agent-watch agent-preflight; do ln -sf agentwatch "$(BIN)/$$name" || exit; done
	install -d "$(SHARE)/bash-completion/completions" "$(SHARE)/zsh/site-functions" "$(SHARE)/fish/vendor_completions.d"
	"$(BINARY)" completions bash > "$(SHARE)/bash-completion/completions/agentwatch"
	"$(BINARY)" completions zsh > "$(SHARE)/zsh/site-functions/_agentwatch"
	"$(BINARY)" completions fish > "$(SHARE)/fish/vendor_completions.d/agentwatch.fish"

# A static Linux binary for each processor whose linker and Rust standard library are installed.
dist:
	rm -rf "$(DIST)" && mkdir -p "$(DIST)"
	@set -e; for arch in x86_64 aarch64; do \
		target=$$arch-unknown-linux-gnu; linker=$$arch-linux-gnu-gcc; \
		if [ "$$(uname -sm)" = "Linux $$arch" ]; then linker=cc; fi; \
		if ! command -v $$linker > /dev/null || [ ! -d "$$(rustc --print target-libdir --target $$target)" ]; then \
			echo "skipping $$arch: it needs $$linker and Rust's $$target target" >&2; continue; \
		fi; \
		env -u RUSTFLAGS $(CARGO) build --release --locked --target $$target --config "target.$$target.linker='$$linker'"; \
		cp "$(CARGO_TARGET_DIR)/$$target/release/agentwatch" "$(DIST)/agentwatch-linux-$$arch"; \
	done
	cd "$(DIST)" && sha256sum agentwatch-* > SHA256SUMS && cat SHA256SUMS
