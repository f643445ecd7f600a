# Each test_*.c is a cmocka program, linked with the product's own objects and flags.
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
UNIT_HELPERS := $(filter-out $(UNIT_PROGRAMS:=.o) %/soak.o,$(UNIT_OBJECTS))

.PHONY: unit-programs test-unit

$(BUILD)/tests/unit/product.a: $(filter-out %/main.o,$(OBJECTS)) $(UNIT_HELPERS)
	@rm -f $@
	$(AR) qcs $@ $^

$(UNIT_PROGRAMS): %: %.o $(BUILD)/tests/unit/product.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $$($(PKG_CONFIG) --libs cmocka) $(LIBS)

unit-programs: $(UNIT_PROGRAMS)

test-unit: $(UNIT_PROGRAMS)
	@status=0; for program in $^; do CMOCKA_MESSAGE_OUTPUT=TAP $$program || status=1; done; exit $$status

-include $(UNIT_OBJECTS:.o=.d)
