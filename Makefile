# `make` builds build/dmon and installs nothing. `make run` and `make test` first install what they
# lack. CONTRIBUTING.md lists the other targets.
VERSION := 1.0.0
PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
LDFLAGS ?= -Wl,-z,relro -Wl,-z,now

PACKAGES := ncursesw libudev libproc2 mount liburing zlib
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wcast-qual
SOURCES := $(wildcard src/*.c src/*/*.c)

DMON_CPPFLAGS = -Isrc -I$(BUILD) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DDMON_VERSION='"$(VERSION)"' \
	$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES))
DMON_CPPFLAGS := $(DMON_CPPFLAGS)
COMPILE = $(CC) -std=c17 $(DMON_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS)
LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm $(LDLIBS)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

.DELETE_ON_ERROR:
.PHONY: all run clean libraries

all: $(BUILD)/dmon

$(BUILD)/dmon: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

libraries:
	@$(PKG_CONFIG) --exists $(PACKAGES) || { \
		echo "Some of $(PACKAGES) are missing; 'contrib/install-deps build' installs them." >&2; exit 1; }

run:
	@contrib/install-deps build
	@$(MAKE) --no-print-directory -s -j"$$(nproc)" all
	$(BUILD)/dmon $(ARGS)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
