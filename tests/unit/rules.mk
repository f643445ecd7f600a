# Each test_*.c is a cmocka program, linked with the product's own objects and flags.
UNIT_BUILD := $(BUILD)/tests/unit
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: unit-programs test-unit test-soak

$(UNIT_BUILD)/product.a: $(filter-out %/main.o,$(OBJECTS)) $(UNIT_BUILD)/scene.o $(UNIT_BUILD)/machine.o
	@rm -f $@
	$(AR) qcs $@ $^

$(UNIT_PROGRAMS) $(UNIT_BUILD)/soak: %: %.o $(UNIT_BUILD)/product.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $$($(PKG_CONFIG) --libs cmocka) $(LIBS)

# It replaces malloc, so only the programs that watch the heap get it.
$(UNIT_BUILD)/test_sampler $(UNIT_BUILD)/soak: $(UNIT_BUILD)/heap.o

$(UNIT_BUILD)/test_blame: $(UNIT_BUILD)/simulated_disk.o

unit-programs: $(UNIT_PROGRAMS)

test-unit: $(UNIT_PROGRAMS)
	@status=0; for program in $^; do CMOCKA_MESSAGE_OUTPUT=TAP $$program || status=1; done; exit $$status

# glibc counts the freed blocks in its thread cache as in use, so that is turned off.
test-soak:
	@contrib/install-deps build test
	@$(SUBMAKE) $(UNIT_BUILD)/soak
	GLIBC_TUNABLES=glibc.malloc.tcache_count=0 CMOCKA_MESSAGE_OUTPUT=TAP $(UNIT_BUILD)/soak

-include $(wildcard $(UNIT_BUILD)/*.d)
