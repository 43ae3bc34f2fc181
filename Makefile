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

# A binary for each of these whose linker and Rust standard library are installed. The Linux ones are
# static. To link for macOS on another system, SDKROOT must name its SDK.
SYSTEMS ?= linux-x86_64 linux-aarch64 macos-x86_64 macos-aarch64

dist:
	rm -rf "$(DIST)" && mkdir -p "$(DIST)"
	@set -e; built=; set --; for system in $(SYSTEMS); do \
		arch=$${system#*-}; \
		case $$system in \
			linux-*) target=$$arch-unknown-linux-gnu; linker=$$arch-linux-gnu-gcc; needs=$$linker; \
				if [ "$$(uname -sm)" = "Linux $$arch" ]; then linker=cc; fi; \
				command -v $$linker > /dev/null || linker=;; \
			*) target=$$arch-apple-darwin; linker=$${SDKROOT:+rust-lld}; needs="macOS or SDKROOT"; \
				if [ "$$(uname -s)" = Darwin ]; then linker=cc; fi;; \
		esac; \
		if [ -z "$$linker" ] || [ ! -d "$$(rustc --print target-libdir --target $$target)" ]; then \
			echo "skipping $$system: it needs $$needs, and Rust's $$target target" >&2; continue; \
		fi; \
		built="$$built $$system:$$target"; \
		set -- "$$@" --target $$target --config "target.$$target.linker='$$linker'"; \
	done; \
	[ -n "$$built" ]; \
	env -u RUSTFLAGS $(CARGO) build --release --locked "$$@"; \
	for pair in $$built; do \
		cp "$(CARGO_TARGET_DIR)/$${pair#*:}/release/agentwatch" "$(DIST)/agentwatch-$${pair%:*}"; \
	done
	cd "$(DIST)" && $$(command -v sha256sum || echo shasum -a 256) agentwatch-* > SHA256SUMS && cat SHA256SUMS
