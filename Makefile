# `make` builds build/dmon and installs nothing. `make run` and `make test` first install what they
# lack. CONTRIBUTING.md lists the other targets.
VERSION := 3.0.0
PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
LDFLAGS ?= -Wl,-z,relro -Wl,-z,now

PACKAGES := ncursesw libudev mount liburing zlib
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wcast-qual
BPF_SOURCES := $(wildcard src/collect/*/*.bpf.c)
ABSENT_SOURCES := $(wildcard src/collect/*/absent.c)
TRACE_SOURCES := $(filter-out $(BPF_SOURCES) $(ABSENT_SOURCES),$(wildcard src/collect/trace/*.c src/collect/waits/kernel_*.c))
SOURCES := $(filter-out $(BPF_SOURCES) $(ABSENT_SOURCES) $(TRACE_SOURCES),$(wildcard src/*.c src/*/*.c src/*/*/*.c))

# Tracing is built in where libbpf and clang are, on the architectures whose registers it knows.
# TRACE=0 leaves it out. SYSROOT is for a cross-compiler.
CLANG ?= clang
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || true)
BPF_ARCH := $(if $(filter x86_64-%,$(MACHINE)),x86,$(if $(filter aarch64-%,$(MACHINE)),arm64))
TRACE ?= $(shell [ -n "$(BPF_ARCH)" ] && $(PKG_CONFIG) --atleast-version=1.0 libbpf 2>/dev/null && \
	command -v $(CLANG) >/dev/null && echo 1)
TRACE := $(TRACE)
BPF_FLAGS = -target bpf -D__TARGET_ARCH_$(BPF_ARCH) -Isrc \
	-idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch)
ifeq ($(TRACE),1)
PACKAGES += libbpf
SOURCES += $(TRACE_SOURCES)
else
SOURCES += $(ABSENT_SOURCES)
endif

DMON_CPPFLAGS = -Isrc -I$(BUILD) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DDMON_VERSION='"$(VERSION)"' \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null || true)
DMON_CPPFLAGS := $(DMON_CPPFLAGS)
COMPILE = $(CC) -std=c17 $(DMON_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS)
LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -pthread $(LDLIBS)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

.DELETE_ON_ERROR:
.PHONY: all run clean libraries

all: $(BUILD)/dmon

$(BUILD)/dmon: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -O2 -g -Wall -ffile-prefix-map=$(CURDIR)=. -MMD -MP -c -o $@ $<

# A file's bytes, as the elements of a C array.
EMBED = od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/trace_object.inc: $(BUILD)/src/collect/trace/trace.bpf.o
	$(EMBED)

$(BUILD)/waits_object.inc: $(BUILD)/src/collect/waits/waits.bpf.o
	$(EMBED)

$(BUILD)/src/collect/trace/programs.o: $(BUILD)/trace_object.inc
$(BUILD)/src/collect/waits/kernel_programs.o: $(BUILD)/waits_object.inc

PAGE_PARTS := $(BUILD)/page.css.inc $(BUILD)/page.js.inc $(BUILD)/page_hash.inc

$(BUILD)/page.%.inc: src/report/page.%
	@mkdir -p $(@D)
	$(EMBED)

# The page's policy allows its script by the SHA-256, in base64. Not every shell's own printf knows \x.
$(BUILD)/page_hash.inc: src/report/page.js
	@mkdir -p $(@D)
	env printf "$$(sha256sum <$< | cut -c1-64 | sed 's/../\\x&/g')" | base64 | sed 's/.*/"&"/' >$@
	@test -s $@

$(BUILD)/src/report/report_html.o: $(PAGE_PARTS)

# It holds the version.
$(BUILD)/src/cli/help.o: Makefile

libraries:
	@$(PKG_CONFIG) --exists $(PACKAGES) || { \
		echo "Some of $(PACKAGES) are missing; 'contrib/install-deps build' installs them." >&2; exit 1; }

run:
	@contrib/install-deps build
	@$(MAKE) --no-print-directory -s -j"$$(nproc)" all
	$(BUILD)/dmon $(ARGS)

clean:
	rm -rf $(BUILD)

include $(wildcard contrib/rules.mk tests/rules.mk tests/*/rules.mk)
-include $(OBJECTS:.o=.d) $(BPF_SOURCES:%.c=$(BUILD)/%.d)
