# Tests and checks. Each suite that needs more than bats keeps its own rules.mk.
BATS = BUILD=$(abspath $(BUILD)) bats --timing --print-output-on-failure
RIG := $(BUILD)/rig/slowdisk $(BUILD)/rig/workload $(BUILD)/rig/reread $(BUILD)/rig/as_zfs.so $(BUILD)/rig/load \
	$(BUILD)/rig/phases
# The rig is no part of the product, so it is built the same whatever CFLAGS says.
RIG_COMPILE = $(CC) -std=c17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(WARNINGS) -O2
RUN_TESTS = BUILD=$(abspath $(BUILD)) tests/run
COUNT_RESULTS = tests/count-results
SUBMAKE = $(MAKE) --no-print-directory -s -j"$$(nproc)"
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test test-programs test-release test-sanitized test-analysis test-long test-slow lint format tidy

$(BUILD)/rig/slowdisk: tests/rig/slowdisk.c
	@mkdir -p $(@D)
	$(RIG_COMPILE) -o $@ $< $$($(PKG_CONFIG) --cflags --libs fuse3) -pthread

$(BUILD)/rig/workload: tests/rig/workload.c
	@mkdir -p $(@D)
	$(RIG_COMPILE) -o $@ $< $$($(PKG_CONFIG) --cflags --libs liburing) -pthread

$(BUILD)/rig/reread $(BUILD)/rig/load $(BUILD)/rig/phases: $(BUILD)/rig/%: tests/rig/%.c
	@mkdir -p $(@D)
	$(RIG_COMPILE) -o $@ $< -pthread

$(BUILD)/rig/as_zfs.so: tests/rig/as_zfs.c
	@mkdir -p $(@D)
	$(RIG_COMPILE) -shared -fPIC -o $@ $<

test-programs: $(BUILD)/dmon $(RIG)

QUICK_FILES = $(wildcard tests/cli/*.bats tests/tui/*.bats tests/trace/*.bats)

# SANITIZE=1 runs the same tests under ASan and UBSan.
ifeq ($(SANITIZE),1)
test: test-sanitized
else
test:
	@contrib/install-deps build test
	@$(SUBMAKE) test-programs unit-programs
	@TAGS='!long' $(RUN_TESTS) $(QUICK_FILES) $(UNIT_PROGRAMS)
endif

# Workers have no stderr, so the sanitizers report into files, and any such file fails the run.
test-sanitized:
	@reports=$$(mktemp -d) && chmod 1777 "$$reports" && trap 'rm -rf "$$reports"' EXIT && \
	ASAN_OPTIONS=log_path=$$reports/asan UBSAN_OPTIONS=log_path=$$reports/ubsan:print_stacktrace=1 \
		$(MAKE) --no-print-directory test SANITIZE= BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g1 $(SANITIZERS)'; \
	status=$$?; if [ -n "$$(ls "$$reports")" ]; then echo 'not ok - the sanitizers reported:'; cat "$$reports"/*; exit 1; fi; \
	exit $$status

# The parts of the release's checks. Each is a target test-PART, here or in its folder's rules.mk.
PARTS ?= analysis long slow soak fuzz package fresh systems vm kernels storage units zfs incidents

test-release:
	@$(MAKE) --no-print-directory -j1 -k $(PARTS:%=test-%)

test-long:
	@contrib/install-deps build test
	@$(SUBMAKE) test-programs
	@TAGS=long $(RUN_TESTS) $$(grep -l '^# bats .*tags=.*long' $(QUICK_FILES))

# It holds times to a tolerance, so it needs an idle machine, and runs one test at a time.
test-slow:
	@contrib/install-deps build test slow
	@$(SUBMAKE) test-programs
	@$(BATS) --tap tests/slow | $(COUNT_RESULTS)

C_FILES = $(shell find src tests -name '*.[ch]')
SCRIPTS = $(shell find .ci contrib tests -type f \( -name '*.bash' -o -name '*.bats' -o \
	-exec sh -c 'head -c 40 "$$0" | head -n 1 | grep -Eq "^.!.*[/ ](ba)?sh$$"' {} \; \) -print)

format:
	@clang-format -i $(C_FILES)

tidy: $(addprefix tidy/,$(filter %.c,$(C_FILES)))

$(addprefix tidy/,$(BPF_SOURCES)): tidy/%:
	@clang-tidy --quiet --checks=-performance-no-int-to-ptr $* -- $(BPF_FLAGS) -fno-caret-diagnostics

# How far the analyzer follows each function's paths. The release's part `analysis` goes much further.
TIDY_NODES ?= 3000

tidy/%: $(BUILD)/trace_object.inc $(BUILD)/waits_object.inc $(PAGE_PARTS)
	@clang-tidy --quiet $* -- -std=c17 $(DMON_CPPFLAGS) $$($(PKG_CONFIG) --cflags fuse3) -Itests -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

test-analysis:
	@contrib/install-deps build test lint
	@$(SUBMAKE) -k tidy TIDY_NODES=100000

lint:
	@contrib/install-deps build test lint
	$(SUBMAKE) BUILD=$(BUILD)/gcc CC=gcc CFLAGS='$(CFLAGS) -g0 -Werror'
	clang-format --dry-run --Werror $(C_FILES)
	tests/check-includes
	shellcheck -x $(SCRIPTS)
	tsc --allowJs --checkJs --noEmit --strict --target es2022 --lib es2022,dom,dom.iterable src/report/page.js
	mandoc -T lint -W warning man/*
	cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --std=c11 --inline-suppr \
		-j "$$(nproc)" -Isrc -D_GNU_SOURCE -DDMON_VERSION='"0"' $(addprefix -i ,$(BPF_SOURCES)) src
	$(SUBMAKE) BUILD=$(BUILD)/clang CC=clang CFLAGS=-Werror TRACE=0
	$(SUBMAKE) BUILD=$(BUILD)/gcc -k tidy
