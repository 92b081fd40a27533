VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X github.com/basisd/basisd/internal/front/cli.stamp=$(VERSION)
export CGO_ENABLED ?= 0

.PHONY: build install dist demo test test-cluster test-cgroup race race-all lint interop interop-firefox interop-collector interop-claude interop-agents bench soak proto

build: ## basisd and the example plugins, into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/basisd ./examples/plugins/...

install: ## basisd, into Go's bin folder
	go install -ldflags '$(LDFLAGS)' ./cmd/basisd

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: ## an archive for each of PLATFORMS, and their checksums, into dist/; needs git, GNU tar and sha256sum
	scripts/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

demo: build ## list and call the tools of examples/repo
	@examples/demo.sh

test:
	go test ./...

CLUSTERED := ./agent/sqlstore ./internal/server/api ./internal/server/records ./internal/server/runner ./internal/server/trail
test-cluster: ## the store and the API on PostgreSQL, and several nodes; needs Debian's postgresql
	go test -tags cluster $(CLUSTERED)
	go test -tags cluster -run Cluster ./internal/front/cli

test-cgroup: ## the sandbox's cgroups, in a virtual machine; needs qemu-system-x86, busybox-static, bubblewrap, and Linux 6.7 as KERNEL
	scripts/test-cgroup.sh

race: ## the tool host under the race detector
	CGO_ENABLED=1 go test -race ./audience ./host ./internal/server/pool ./internal/policy/chain ./internal/tools/pluginhost ./internal/tools/bridge ./internal/front/mcpserver

race-all: race ## runs, the server, the command line and clusters too; takes minutes, and needs Debian's postgresql
	CGO_ENABLED=1 go test -race ./internal/run/loop ./internal/front/acp ./internal/server/api ./internal/server/console
	CGO_ENABLED=1 go test -race ./internal/store/... ./internal/server/backup
	CGO_ENABLED=1 go test -race -tags cluster -timeout 30m $(CLUSTERED) ./internal/front/cli

lint: ## needs golangci-lint 2 and Node.js 24
	test -z "$$(gofmt -l .)" || { gofmt -d .; exit 1; }
	go vet -tags interop,agents,cluster,firefox,collector ./...
	golangci-lint run
	cd scripts/lint && npm ci --no-audit --no-fund --ignore-scripts && npm run --silent lint

interop: ## outside MCP clients and a browser against the built binary; needs Node.js 24, chromium, nginx and openssl
	cd internal/test/interop && npm ci --no-audit --no-fund --ignore-scripts
	# Fetches what a plugin's `go mod tidy` reads, since the tests fetch nothing.
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && go run ./cmd/basisd plugin new p -C "$$dir" >/dev/null && go -C "$$dir/p" mod tidy
	go test -tags interop -count 1 -timeout 20m ./internal/test/interop

interop-firefox: ## one pass of the console in Firefox; needs Node.js 24, firefox-esr, nginx and openssl
	cd internal/test/interop && npm ci --no-audit --no-fund --ignore-scripts
	go test -tags interop,firefox -count 1 -run Firefox ./internal/test/interop

interop-collector: ## `log ship` against the OpenTelemetry Collector, which takes minutes to build
	go -C internal/test/interop/collector build -o "$$PWD/bin/collector" .
	go test -tags interop,collector -count 1 -run Collector ./internal/test/interop

interop-claude: ## the real Claude Code under one policy; needs Linux and Node.js 24
	cd internal/test/interop/agents && npm ci --no-audit --no-fund --ignore-scripts --omit=dev
	go test -tags agents -count 1 -run '^TestClaude|^Test(Scenarios|Doctor.*|TheHookHands.*)$$/^claude$$' ./internal/test/interop/agents

interop-agents: ## that, and six more agents; needs tmux too, and a large download
	cd internal/test/interop/agents && npm ci --no-audit --no-fund --ignore-scripts
	go test -tags agents -count 1 -timeout 30m ./internal/test/interop/agents

bench: build ## each speed target, beside its floor
	go build -o bin/ ./internal/test/bench
	cd internal/test/bench && npm ci --no-audit --no-fund --ignore-scripts
	PATH="$$PWD/internal/test/bench/node_modules/.bin:$$PATH" bin/bench $(ONLY)

soak: ## the fault tests at full length, then each fuzzer; SEED chooses other random moments
	go test -count 1 -timeout 0 -v ./internal/test/faults -soak -seed $(or $(SEED),1)
	.ci/fuzz

proto: ## needs buf, protoc-gen-go and protoc-gen-go-grpc
	cd plugins/proto && buf generate
